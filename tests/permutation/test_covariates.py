import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from helpers.errors import InputError
from helpers.permutation import permutation_test
from helpers.permutation._samples import arrange
from helpers.permutation._stream import Stream
from notebooks.permutation import adjusted, rig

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


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize(
    ("tail", "turn"), [("two-sided", np.abs), ("greater", np.positive), ("less", np.negative)]
)
def test_p_values_are_those_of_refitting_every_relabelling(backend, in_blocks, tail, turn):
    X, groups, Z = trial(n=130)
    blocks = RNG(1).integers(0, 5, 130) if in_blocks else None
    samples = arrange(X, groups, blocks, False)
    order = slice(None) if blocks is None else samples.order
    rows = Stream.of(samples.edges, samples.marks(), 300, 4).rows(0, 300)
    null = [samples.sign * refitted(X[order], row, numeric(Z)[order]) for row in rows]
    found = permutation_test(
        X, groups, "t", tail, 300, 4, backend, blocks=blocks, covariates=Z, batch_size=128
    )
    expected = counted(refitted(X, groups, numeric(Z)), null, turn)
    np.testing.assert_allclose([found.pvalue, found.pvalue_fwer], expected)


def test_pairs_are_a_model_with_a_term_for_each_pair(backend):
    rng, pairs, after = RNG(2), np.arange(40) // 2, np.arange(40) % 2
    dose = rng.normal(after)
    X = rng.normal(size=(40, 9)) + (dose + 5 * np.sin(pairs))[:, None]
    others = np.c_[dose, np.eye(20)[pairs]]
    rows = Stream.of(np.arange(21), None, 200, 0).rows(0, 200)
    null = [refitted(X, row[pairs] == after, others) for row in rows]
    found = permutation_test(
        X, after, n_resamples=200, backend=backend, paired=True, covariates=dose
    )
    np.testing.assert_allclose(found.statistic, refitted(X, after, others))
    expected = counted(found.statistic, null, np.abs)
    np.testing.assert_allclose([found.pvalue, found.pvalue_fwer], expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ties_count_and_a_relabelling_that_repeats_a_covariate_scores_zero(backend, dtype):
    groups, sex = np.array([0, 0, 0, 1, 0, 1, 1, 1]), np.arange(8) // 4
    tenths = RNG(3).integers(0, 4, (8, 30))
    rows = Stream.of(np.array([0, 8]), np.array([4]), 70, 0).rows(0, 70)
    others = np.c_[np.ones(8), sex]
    null = [refitted(tenths, w, others) for w in rows if len(set(w ^ sex)) > 1]
    null += [np.zeros(30)] * 2
    expected = (np.abs(null) >= np.abs(refitted(tenths, groups, others)) - 1e-9).mean(0)
    X = (10 + tenths / 10).astype(dtype)
    found = permutation_test(X, groups, backend=backend, covariates=sex)
    assert found.exact
    np.testing.assert_allclose(found.pvalue, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_explained_and_broken_columns_spare_the_others(backend, dtype):
    X, groups, Z = trial(p=4)
    spoilt = np.c_[X, 0.37 * Z.age + 3, np.full(45, 0.1), X[:, 0]].astype(dtype)
    spoilt[7, -1] = np.nan
    options = {"covariates": Z, "n_resamples": 200, "backend": backend}
    with pytest.warns(RuntimeWarning, match="1 of the features hold a missing"):
        beside = permutation_test(spoilt, groups, **options).to_frame()
    alone = permutation_test(X.astype(dtype), groups, **options).to_frame()
    np.testing.assert_array_equal(beside.iloc[:4, :3], alone.iloc[:, :3])
    np.testing.assert_array_equal(beside[4:], [[0, 1, 1, 1], [0, 1, 1, 1], [np.nan] * 4])


def test_features_that_depend_on_age_alone_are_no_longer_called():
    X, groups, Z = adjusted.confounded(100, 200, "normal", RNG(0))
    assert (permutation_test(X, groups, "t").pvalue < 0.05).all()
    found = permutation_test(X, groups, "t", covariates=Z)
    assert stats.kstest(found.pvalue, "uniform").pvalue > 0.01
    assert found.pvalue_fwer.min() > 0.05


def assert_within_sampling_error(ours, theirs, resamples):
    middle = (ours + theirs) / 2
    error = np.sqrt(2 * (middle * (1 - middle) + 1 / resamples) / resamples)
    assert (np.abs(ours - theirs) < 4 * error).all()


def test_p_values_agree_with_freedman_and_lanes():
    study = adjusted.confounded(100, 12, "normal", RNG(0), largest_t=5)
    found = permutation_test(study.X, study.groups, covariates=study.covariates)
    theirs = np.array(adjusted.freedman_lane(study, 9999, RNG(1)))
    assert_within_sampling_error(np.array([found.pvalue, found.pvalue_fwer]), theirs, 9999)
    assert_within_sampling_error(theirs[0], adjusted.t_table(study)[0], 9999)


def test_p_values_agree_with_nilearns():
    pytest.importorskip("nilearn")
    study = adjusted.confounded(100, 6, "normal", RNG(0), largest_t=4)
    ours = permutation_test(study.X, study.groups, covariates=study.covariates).to_frame()
    theirs = adjusted.nilearns(study, 9999, 0)
    np.testing.assert_allclose(ours.statistic, theirs.statistic)
    assert_within_sampling_error(ours.to_numpy()[:, 1:3], theirs.to_numpy()[:, 1:], 9999)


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


@pytest.mark.parametrize(
    ("noise", "correlation", "warned"),
    [("skewed", 0.7, 1), ("heavy-tailed", 0.7, 1), ("normal", 0.7, 0), ("skewed", 0.1, 0)],
)
def test_outliers_with_a_strong_confounder_get_a_warning(recwarn, noise, correlation, warned):
    X, groups, Z = adjusted.confounded(100, 200, noise, RNG(0), correlation)
    permutation_test(X, groups, covariates=Z, n_resamples=9)
    assert ["p-values too small" in str(each.message) for each in recwarn] == [True] * warned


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
        ({"site": Z.index % 3 + 1}, "'site' holds 1, 2, 3, which are taken for amounts"),
    ],
)
def test_a_covariate_that_may_be_misread_gets_a_warning(changed, message):
    with pytest.warns(UserWarning, match=message):
        permutation_test(trial()[0], GROUPS, covariates=Z.assign(**changed), n_resamples=9)


def test_uneven_batches_get_a_warning_until_they_are_blocks_too(recwarn):
    (X, groups, _), batch = adjusted.in_batches(40, 200, "skewed", RNG(0))
    options = {"covariates": pd.Categorical(batch), "n_resamples": 9}
    permutation_test(X, groups, blocks=batch, **options)
    assert not recwarn
    permutation_test(X, groups, **options)
    assert [str(each.message)[:30] for each in recwarn[:1]] == ["The groups are spread unevenly"]


def test_the_check_of_a_timed_result_can_fail():
    job = rig.problem(50, 20, 200, seed=1)
    covariates = adjusted.two_covariates(job)
    assert adjusted.check(job, rig.ours(job, "cpu", covariates=covariates)(None)).startswith("pass")
    for wrong in ({"covariates": covariates[:, 0]}, {"covariates": covariates, "seed": 2}):
        assert adjusted.check(job, rig.ours(job, "cpu", **wrong)(None)) == "manual_check"
