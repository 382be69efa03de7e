import pandas as pd
import pytest

from breakeven.report import claim_lists
from breakeven.report.claims import Ledger, replication
from breakeven.stats import Estimate, mean, ratio, speedup, typical


@pytest.fixture
def ledger():
    shared = {"relation": "equals", "published": "1200", "tolerance": float("nan")}
    rows = pd.DataFrame({"id": list("abcd"), "claim": "It <b>takes</b> {} ms."} | shared)
    return Ledger("toy", rows.assign(note="", missing=""))


def test_a_figure_that_is_only_read_is_kept_out_of_the_count(ledger):
    outcomes = ledger.check("a", 1200), ledger.reread("b", 1200), ledger.reread("c", 1300)
    assert outcomes == ("reproduced", "re-read", "contradicted")
    tally = claim_lists.tally(ledger.frame())
    assert "tested 2 published claims" in tally
    assert "1 held and 1 did not. Another 1 could only be looked up, and 1 rest" in tally


def test_a_claim_gets_its_figure_and_stays_text(ledger):
    ledger.check("a", 1300)
    html = claim_lists.in_place(ledger.anchored("a"))
    assert "It &lt;b&gt;takes&lt;/b&gt; 1,200 ms." in html
    assert list(ledger.frame().anchor) == ["claim-a", "", "", ""]


@pytest.mark.parametrize(
    ("found", "outcome"),
    [
        (Estimate(30, 20, 50), "holds"),
        (Estimate(16, -6, 39), "cannot tell"),
        (Estimate(30, 10, 60), "cannot tell"),
        (Estimate(5, 0, 17), "differs"),
        (Estimate(30), "cannot tell"),
    ],
)
def test_a_replication_goes_by_its_whole_interval(found, outcome):
    assert replication(found, least=18, most=54) == outcome


def test_two_scattered_runs_still_give_possible_intervals():
    assert mean([300, 370]).low > 0
    loss = ratio([150, 210], [380, 390]).mapped(lambda share: 1 - share)
    assert loss.low < loss.value == pytest.approx(1 - 180 / 385)
    assert loss.high < 1


def test_a_speedup_is_the_ratio_of_the_typical_times():
    slow, fast = [1, 4, 16], [1, 1, 8]
    assert (typical(slow), typical(fast), speedup(slow, fast).value) == pytest.approx((4, 2, 2))
