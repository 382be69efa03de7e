"""The reference pages' calculators, key by key."""

import calculators
import numpy as np
import pytest
from browsers import REFERENCE, opened
from calculators import shown, type_in

import breakeven
from breakeven.advice.forecast.from_times import Forecaster
from breakeven.report import calculator
from helpers.formats.durations import seconds_in

from gpu_rental import GpuRental, Machine


def note(page, name):
    return page.locator(f".field:has([name={name}]) output").inner_text()


def test_what_people_type_is_read_as_they_mean_it_and_shown(browser):
    page = opened(browser, "remote")
    for name, typed, clean, read_as in [
        ("local_ms", "2s", "2000", "2,000 ms"),
        ("local_ms", "3:32", "212000", "212,000 ms"),
        ("local_ms", " 1,5 Min ", "90000", "90,000 ms"),
        ("sent_mb", "2GB", "2000", "2,000 MB"),
        ("sent_mb", "1 MiB", "1.048576", "1.048576 MB"),
        ("mbit_per_s", "2.5 Gbit/s", "2500", "2,500 Mbit/s"),
        ("iperf3_mbit_per_s", "941 Mbits/sec", "941", "941 Mbit/s"),
        ("mbit_per_s", "1.25 GBps", "10000", "10,000 Mbit/s"),
        ("mbit_per_s", "112 MB/s", "896", "896 Mbit/s"),
        ("mbit_per_s", "941 Mb/s", "941", "941 Mbit/s"),
        ("tiles", "1.1k", "1100", "1,100"),
        ("round_trip_ms", "250µs", "0.25", "0.25 ms"),
        ("tiles", "1,000", "1000", "1,000"),
        ("tiles", "1 000", "1000", "1,000"),
        ("speed", "0,05", "0.05", "0.05×"),
        ("speed", "8x", "8", "8×"),
    ]:
        told = type_in(page, **{name: typed})
        assert note(page, name) == f"Read as {read_as}."
        assert told == type_in(page, **{name: clean}), typed
        assert (bool(told.recommendation), note(page, name)) == (True, "")


def test_times_are_read_as_the_commands_read_them(browser):
    page = opened(browser, "strongscaling")
    for text in ["250ms", "12m 5s", "3m32s", "1.5h", "1-02:03:04", "2 days", "1e3 sec", "0:07.5"]:
        type_in(page, deadline_s=text)
        assert note(page, "deadline_s") == f"Read as {seconds_in(text):,g} s."


def test_anything_else_is_refused_by_its_fields_name_and_gets_no_answer(browser):
    page = opened(browser, "remote")
    for name, typed, why in [
        ("local_ms", "1,234", "may be 1234 or 1.234"),
        ("local_ms", "2GB", "a time such as"),
        ("local_ms", "1h30", "a time such as"),
        ("local_ms", "3 32", "a time such as"),
        ("local_ms", "-5", "a time such as"),
        ("local_ms", "", "a time such as"),
        ("local_ms", "0", "The least is"),
        ("local_ms", "1e400", "The most is"),
        ("sent_mb", "3:32", "a size such as"),
        ("mbit_per_s", "100 mb/s", "a speed such as"),
        ("speed", "2constructor", "a ratio"),
        ("tiles", "2.5", "a whole number"),
    ]:
        told = type_in(page, **{name: typed})
        label = page.inner_text(f".field:has([name={name}]) label")
        assert (told.recommendation, page.locator(".chart td").count()) == ("", 0)
        assert told.cautions.startswith(f"“{label}” cannot be read"), typed
        assert why in note(page, name), typed
        type_in(page, **{name: "5"})


def test_a_price_may_have_a_decimal_comma_and_a_sign_but_only_one_currency(browser):
    page = opened(browser, "permutation")
    assert type_in(page, cpu_price="0,05 €") == type_in(page, cpu_price="0.05")
    assert "in € and $" in type_in(page, cpu_price="€1", gpu_price="$3").cautions


def test_a_case_survives_a_link_within_the_page_and_a_reload_and_can_be_sent(browser):
    page = opened(browser, "remote")
    page.get_by_label("The input is").select_option(index=1)
    before, told = shown(page), type_in(page, local_ms="3 s", back_mb="0,5")
    sent, other = page.url, browser.new_page()
    page.locator("nav").get_by_text("Limits").click()
    type_in(page, back_mb="0,50")
    page.evaluate("history.back()")
    page.wait_for_function("!location.hash && location.search.includes('back_mb=0%2C50')")
    page.reload()
    other.goto(sent)
    assert before != told == shown(page) == shown(other)
    assert other.input_value("[name=local_ms]") == "3 s"
    assert 0 < other.locator("form").bounding_box()["y"] < 400
    other.goto(sent.replace("is_cached=", "is_cached=not+"))
    assert (shown(other).recommendation, "Choose one" in shown(other).cautions) == ("", True)


def test_the_forecasts_example_is_never_mixed_with_the_readers_times(browser):
    page = opened(browser, "crossplatform")
    assert (page.is_visible(".of-example"), page.locator("td[title=timed]").count()) == (True, 8)
    assert "your" not in shown(page).recommendation
    type_in(page, seconds_2="3:32")
    assert not page.is_visible(".of-example")
    assert page.locator("td[title=timed]").all_inner_texts() == ["212", "timed"]


def test_with_prices_the_forecast_names_the_machine_that_the_command_does(browser):
    page = opened(browser, "crossplatform")
    names = [page.input_value(f"[name=machine_{row}]") for row in range(1, 7)]
    times = {
        name: page.get_attribute(f"[name=seconds_{row}]", "placeholder")
        for row, name in enumerate(names[:4], 1)
    }
    prices = dict(zip(names, ["0.09", "0.08", "0.07", "0.08", "0.02", "0.05"], strict=True))
    type_in(page, **{f"seconds_{row}": x for row, x in enumerate(times.values(), 1)})
    told = type_in(page, **{f"price_{row}": x for row, x in enumerate(prices.values(), 1)})
    result = breakeven.forecast(times, prices=prices).to_dict()
    cheapest = result["rows"][0]
    assert (result["method"], cheapest["evidence"]) == ("model", "modelled")
    name, cost = cheapest["machine"].replace("_", " "), cheapest["cost"]
    assert f"{name} should be the cheapest, at {cost:#.3g} a run" in told.recommendation


def test_the_gpu_calculator_gives_the_break_even_a_bound_and_the_memory_limit(browser):
    page = opened(browser, "permutation")
    findings = (REFERENCE / "tables/findings.csv").read_text()
    crossing = float(findings.partition("break_even_p_published,")[2].partition(",")[0])
    assert f"breaks even in time at {round(crossing, -2):,.0f} features" in shown(page).details
    assert type_in(page, tests="1e6").recommendation.startswith("Use the GPU")
    assert "split the features into 4" in type_in(page, p="2,000,000").recommendation
    names = page.locator("option").all_inner_texts()
    assert len(set(names)) == len(names) > 2
    type_in(page, n="200", p="20,000", resamples="10,000", tests="5,000")
    for name in names:
        page.get_by_label("Machine").select_option(name)
        assert "cheaper" in shown(page).recommendation or "CPU" in shown(page).recommendation
        assert "at most" in shown(page).details or "Stay" in shown(page).recommendation


def test_a_measured_throughput_or_a_cached_input_settles_a_long_link(browser):
    page = opened(browser, "remote")
    told = type_in(page, round_trip_ms="20", mbit_per_s="1 Gbit/s")
    assert told.recommendation.endswith("probably pays.")
    enough = float(told.details.partition("from ")[2].partition(" Mbit/s")[0])
    assert type_in(page, iperf3_mbit_per_s=str(1.05 * enough)).recommendation.startswith(
        "Go remote"
    )
    assert "probably" in type_in(page, iperf3_mbit_per_s=str(0.95 * enough)).recommendation
    page.get_by_label("The input is").select_option(index=1)
    assert shown(page).recommendation.startswith("Go remote")


def test_one_request_a_second_never_needs_more_than_one_board():
    boards = calculators.model_in((REFERENCE / "scaleout.html").read_text())
    assert {boards.nodes(1, limit / 10) for limit in range(500, 2000)} == {None, 1}


def test_a_machines_name_stays_text(browser):
    machine = calculators.model_in((REFERENCE / "permutation.html").read_text()).machines[0]
    name = '"></script><b>x'
    decision = GpuRental([Machine(name, machine.cpu, machine.gpu, machine.doubt)])
    page = browser.new_page()
    page.set_content(
        calculator.form(decision, {x.name: 0 if x.choices else 500 for x in decision.fields()}, "")
    )
    assert (page.inner_text("option"), page.locator("b").count()) == (name, 0)
    assert page.is_enabled("select")


def test_the_forecasts_ranges_hold_on_sets_of_machines_that_they_were_not_made_from():
    scores = calculators.model_in((REFERENCE / "crossplatform.html").read_text()).scores
    runtimes = breakeven.forecast({"AMD_EPYC_9R45": 1}).outlook.runtimes
    forecaster, rng = Forecaster.of(runtimes), np.random.default_rng(99)
    for count in (2, 4, 8):
        sets = [rng.choice(34, count, replace=False).tolist() for _ in range(30)]
        misses = [forecaster.trial(each).model for each in sets]
        held = [np.mean(x.errors <= scores[count - 1].reach * x.spreads) for x in misses]
        assert 0.88 < np.mean(held) < 0.92
        assert min(held) > 0.8


def test_the_scaling_calculator_takes_and_refuses_what_the_command_does(browser):
    page = opened(browser, "strongscaling")
    assert type_in(page, efficiency="0.9") == type_in(page, efficiency="90%")
    told = type_in(page, nodes_1="1", seconds_1="20:00", nodes_2="2", seconds_2="5.50")
    assert told.recommendation.startswith("Check the times")
    with pytest.raises(ValueError, match="scaling cannot explain"):
        breakeven.scale({1: "20:00", 2: "5.50"})
