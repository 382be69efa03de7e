import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from helpers.errors import InputError
from helpers.permutation import permutation_test
from helpers.permutation.permutations import permutations
from notebooks.permutation import rig, variants

import designs
import methods

RNG = np.random.default_rng


def trial(n=45, p=37, share=0.6):
    rng = RNG(n)
    groups = rng.permutation(np.arange(n) < share * n)
    Z = pd.DataFrame({"age": rng.normal(50 + 8 * groups, 8), "site": rng.choice(list("abc"), n)})
    X = rng.normal(size=(n, p)) + np.outer(Z.age / 9 + (Z.site == "b"), rng.normal(size=p))
    return X + np.outer(groups, np.linspace(0, 2, p)), groups, Z


def numeric(Z):
    return sm.add_constant(pd.get_dummies(Z, drop_first=True).to_numpy(float))


def refitted(X, labels, others):
    """The labels' t, from the textbook's formula for the whole model."""
    model = np.c_[labels, others]
    fit, left = np.linalg.lstsq(model, X)[:2]
    return fit[0] / np.sqrt(left / (len(X) - model.shape[1]) * np.linalg.inv(model.T @ model)[0, 0])


def counted(observed, null, turn):
    bar, null = turn(observed) - 1e-9, turn(np.array(null))
    return [(1 + (x >= bar).sum(0)) / (len(null) + 1) for x in (null, null.max(1)[:, None])]


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float64, 1e-10), (np.float32, 1e-5)])
def test_t_is_statsmodels(backend, dtype, rtol):
    X, groups, Z = trial()
    X = (X + 1000).astype(dtype)
    expected = [sm.OLS(y.astype(float), np.c_[groups, numeric(Z)]).fit().tvalues[0] for y in X.T]
    found = permutation_test(X, groups, covariates=Z, n_resamples=9, backend=backend)
    np.testing.assert_allclose(found.statistic, expected, rtol=rtol, atol=rtol)


@pytest.mark.parametrize(("in_blocks", "older_by"), [(False, 0), (True, 0), (False, 30)])
@pytest.mark.parametrize(
    ("tail", "turn"), [("two-sided", np.abs), ("greater", np.positive), ("less", np.negative)]
)
def test_p_values_are_those_of_refitting_every_permutation(
    backend, in_blocks, older_by, tail, turn
):
    X, groups, Z = trial(n=130, share=0.47)  # so even that no feature's spreads are looked at
    Z["age"] += older_by * groups
    X = RNG(0).normal(size=X.shape) + Z.age.to_numpy()[:, None]
    design = {"covariates": Z, "blocks": RNG(1).integers(0, 5, 130) if in_blocks else None}
    (rows,) = permutations(groups, 300, 4, 300, **design)
    null = [refitted(X, row, numeric(Z)) for row in rows]
    found = permutation_test(X, groups, "t", tail, 300, 4, backend, batch_size=128, **design)
    assert ("were permuted" in found.notes[0]) == bool(older_by)
    expected = counted(refitted(X, groups, numeric(Z)), null, turn)
    np.testing.assert_allclose([found.pvalue, found.pvalue_fwer], expected)


def test_draws_keep_each_categorys_count_and_the_groups_difference_in_age():
    _, groups, Z = trial(n=400, share=0.4)
    (rows,) = permutations(groups, 500, 0, 500, covariates=Z)
    sites = pd.get_dummies(Z.site).to_numpy(int)
    assert (rows @ sites == groups @ sites).all()
    assert len(np.unique(rows, axis=0)) == 500
    ages = rows @ Z.age / groups.sum()
    assert (
        abs(ages.mean() - Z.age[groups].mean()) < ages.std() / 2 < (ages.mean() - Z.age.mean()) / 5
    )


def test_categories_that_would_leave_little_to_exchange_are_left_to_the_odds():
    X, groups, _ = trial(n=60, p=3, share=0.5)
    Z = pd.DataFrame({"sex": RNG(0).random(60) < 0.5, "litter": pd.Categorical(np.arange(60) // 4)})
    (note,) = permutation_test(X, groups, covariates=Z, n_resamples=9).notes
    assert "within 'litter'" in note
    assert "sex" not in note


@pytest.mark.parametrize("more_by", [0.2, 3])
def test_pairs_are_a_model_with_a_term_for_each_pair(backend, more_by):
    rng, pairs, after = RNG(2), np.arange(80) // 2, np.arange(80) % 2
    dose = rng.normal(more_by * after)
    X = rng.normal(size=(80, 9)) + (dose + 5 * np.sin(pairs))[:, None] + after[:, None] / 4
    found = permutation_test(X, after, backend=backend, paired=True, covariates=dose)
    fits = [sm.OLS(x, np.c_[after, dose, np.eye(40)[pairs]]).fit() for x in X.T]
    np.testing.assert_allclose(found.statistic, [fit.tvalues[0] for fit in fits])
    np.testing.assert_allclose(found.difference, [fit.params[0] for fit in fits])
    np.testing.assert_allclose(found.pvalue, [fit.pvalues[0] for fit in fits], atol=0.12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_with_one_category_it_is_exact_and_ties_count(backend, dtype):
    groups, sex = np.array([0, 0, 0, 1, 0, 1, 1, 1]), np.arange(8) // 4
    tenths, others = RNG(3).integers(0, 4, (8, 30)), np.c_[np.ones(8), sex]
    null = [refitted(tenths, np.r_[a, 1 - b], others) for a in np.eye(4) for b in np.eye(4)]
    expected = (np.abs(null) >= np.abs(refitted(tenths, groups, others)) - 1e-9).mean(0)
    X = (10 + tenths / 10).astype(dtype)
    found = permutation_test(X, groups, backend=backend, covariates=sex)
    assert (found.exact, found.n_resamples) == (True, 16)
    np.testing.assert_allclose(found.pvalue, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_explained_and_broken_columns_spare_the_others(backend, dtype):
    X, groups, Z = trial(p=4)
    spoilt = np.c_[X, 0.37 * Z.age + 3, np.full(45, 0.1), X[:, 0]].astype(dtype)
    spoilt[7, -1] = np.inf
    options = {"covariates": Z, "n_resamples": 200, "backend": backend}
    with pytest.warns(RuntimeWarning, match="1 of the features had an infinite"):
        beside = permutation_test(spoilt, groups, **options).to_frame()
    alone = permutation_test(X.astype(dtype), groups, **options).to_frame()
    np.testing.assert_array_equal(beside.iloc[:4, :3], alone.iloc[:, :3])
    np.testing.assert_array_equal(beside[4:], [[0, 1, 1, 1, 0], [0, 1, 1, 1, 0], [np.nan] * 5])


def test_features_that_depend_on_age_alone_are_no_longer_called():
    X, groups, Z, _ = designs.confounded(RNG(0), 100, 200, "normal")
    assert (permutation_test(X, groups, "t").pvalue < 0.05).all()
    found = permutation_test(X, groups, "t", covariates=Z)
    assert stats.kstest(found.pvalue, "uniform").pvalue > 0.01
    assert found.pvalue_fwer.min() > 0.05


def with_effects(p):
    study = designs.confounded(RNG(0), 100, p, "normal", correlation=0.5)
    study.X[:] += np.outer(study.groups, np.linspace(0, 1, p))
    return study


def assert_within_sampling_error(ours, theirs, resamples):
    middle = (ours + theirs) / 2
    error = np.sqrt(2 * (middle * (1 - middle) + 1 / resamples) / resamples)
    assert (np.abs(ours - theirs) < 4 * error).all()


def test_p_values_agree_with_freedman_and_lanes():
    study = with_effects(12)
    found = permutation_test(study.X, study.groups, covariates=study.covariates)
    theirs = np.array(methods.freedman_lane(study, 9999, RNG(1)))
    assert_within_sampling_error(np.array([found.pvalue, found.pvalue_fwer]), theirs, 9999)
    assert_within_sampling_error(theirs[0], methods.t_table(study)[0], 9999)


def test_p_values_agree_with_nilearns():
    pytest.importorskip("nilearn")
    study = with_effects(6)
    ours = permutation_test(study.X, study.groups, covariates=study.covariates).to_frame()
    theirs = methods.nilearns(study, 9999, 0)
    np.testing.assert_allclose(ours.statistic, theirs.statistic)
    # nilearn shuffles residuals, so the two differ by more than chance.
    np.testing.assert_allclose(ours.to_numpy()[:, 1:3], theirs.to_numpy()[:, 1:], atol=0.05)


def test_every_way_to_give_covariates_gives_the_same():
    X, groups, Z = trial(p=3)
    frame, expected = pd.DataFrame(X), permutation_test(X, groups, covariates=Z).to_frame()
    dummies = numeric(Z)[:, 1:]
    ways = [Z[::-1], dummies, dummies.tolist(), Z.to_numpy(), Z.to_numpy().tolist(), dict(Z[::-1])]
    ways += [Z.assign(age=1e9 + 1e3 * Z.age, site=pd.Categorical(Z.site, list("zcba")))]
    results = [permutation_test(frame, groups, covariates=way) for way in ways]
    whole = frame.join(Z).assign(arm=groups)
    results += [permutation_test(whole, "arm", covariates=["age", "site"])]
    for result in results:
        np.testing.assert_allclose(result.to_frame(), expected, rtol=1e-8)


def test_a_covariate_that_adds_nothing_is_named_and_costs_no_freedom():
    X, groups, Z = trial(p=3)
    with pytest.warns(UserWarning, match="change nothing.*'months', 'lab'"):
        found = permutation_test(X, groups, covariates=Z.assign(months=12 * Z.age, lab="x"))
    expected = permutation_test(X, groups, covariates=Z)
    np.testing.assert_allclose(found.to_frame(), expected.to_frame())


def test_a_covariate_that_nearly_determines_the_group_gets_a_warning():
    X, groups, Z = trial(p=3)
    with pytest.warns(UserWarning, match=r"explain 9\d\.\d% of which group"):
        permutation_test(X, groups, covariates=groups + Z.age / 100)


_, GROUPS, Z = trial()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"covariates": Z.assign(age=Z.age.mask(Z.index == 3))},
            "'age' has no value at position 3",
        ),
        ({"covariates": Z.assign(site=[None, *Z.site[1:]])}, "'site' has no value at position 0"),
        ({"covariates": np.ma.masked_equal(np.arange(45), 2)}, "no value at position 2"),
        ({"covariates": [1, np.inf, *Z.age[2:]]}, "in column 0 is infinite at position 1"),
        ({"covariates": [1, "old", *Z.age[2:]]}, "mixes numbers with 'old' at position 1"),
        ({"covariates": pd.Series(["61", "?"] * 22 + ["4"], dtype=str)}, "mixes numbers with '.'"),
        ({"groups": pd.Series(GROUPS)[::-1]}, "the same samples in different orders"),
        ({"covariates": {"a": Z.age, "b": Z.site[::-1]}}, "the same samples in different orders"),
        ({"X": pd.DataFrame(trial()[0]), "covariates": Z[1:]}, "that of covariates lacks 0"),
        ({"covariates": Z.to_numpy().astype(str)}, "array of text"),
        ({"covariates": pd.date_range("2020", periods=45)}, "dates or times"),
        ({"covariates": Z.assign(lab=np.where(GROUPS, "x", "y"))}, "'lab' determines the group"),
        ({"covariates": Z.assign(x=Z.age + GROUPS)}, "'x', together with 'age', 'site', det"),
        ({"covariates": Z.assign(id=[f"S{i}" for i in range(45)])}, "'id' leaves.*45 categories"),
        ({"covariates": np.zeros((45, 501))}, "501 terms, over the limit of 500"),
        ({"covariates": Z.to_numpy().T}, "2 rows, but X has 45"),
        ({"covariates": "age"}, "X has no named columns"),
        ({"X": Z, "covariates": ["agee"]}, "no column 'agee'. Did you mean 'age'"),
        ({"statistic": "welch"}, "'welch' cannot be adjusted"),
        ({"statistic": "mean_diff"}, "'mean_diff' cannot be adjusted"),
        ({"groups": None}, "Covariates need groups"),
    ],
)
def test_bad_covariates_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        permutation_test(**{"X": trial()[0], "groups": GROUPS, "covariates": Z} | arguments)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"age": Z.age.round(-1).astype(str)}, "'age' is text, such as '50.0'"),
        ({"age": Z.age.mask(Z.index == 3, -999)}, "'age' holds -999, far from"),
        ({"site": Z.site.mask(Z.index == 3, "?")}, r"'site' has '\?' as a category"),
        ({"site": Z.site.mask(Z.index == 3, "a ")}, "'a ', 'a' as different categories"),
        ({"site": Z.index % 3 + 1}, "'site' holds 1, 2, 3, which are taken as continuous"),
    ],
)
def test_a_covariate_that_may_be_misread_gets_a_warning(changed, message):
    with pytest.warns(UserWarning, match=message):
        permutation_test(trial()[0], GROUPS, covariates=Z.assign(**changed), n_resamples=9)


@pytest.mark.parametrize("variant", ["covariates", "gaps", "whole"])
def test_the_check_of_a_timed_result_can_fail(variant):
    job = rig.problem(200, 20, 200, seed=1)
    covariates = variants.two_covariates(job) if variant == "covariates" else None
    job = variants.with_gaps(job) if variant == "gaps" else job
    check, options = (
        variants.Recount(job, covariates).check,
        {"statistic": None, "covariates": covariates},
    )
    assert check(rig.ours(job, "cpu", **options)(None)).startswith("pass")
    assert check(rig.ours(job, "cpu", **options, seed=2)(None)) == "manual_check"


@pytest.mark.parametrize("features", [1, 50])
@pytest.mark.parametrize("seed", [0, 2, 3])
def test_the_check_allows_a_raised_p_value_among_few_features(features, seed):
    job = variants.one_to_four(rig.problem(40, features, 1000, seed))
    covariates = variants.two_covariates(job)
    result = rig.ours(job, "cpu", statistic=None, covariates=covariates)(None)
    assert variants.Recount(job, covariates).check(result).startswith("pass")
