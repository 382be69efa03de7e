"""Driving a calculator in a browser, beside the Python model that it was made from."""

import json
import re

import numpy as np
from pydantic import TypeAdapter

from breakeven.advice.remote.gain import RemoteGain
from breakeven.report.decision import Said, said, worded

from gpu_rental import GpuRental
from node_count import NodeCount
from timed_calculator import TimedForecast

DECISIONS = {each.__name__: each for each in (NodeCount, GpuRental, RemoteGain, TimedForecast)}
TYPE_EACH = """(cases) => cases.map((inputs) => {
    const form = document.querySelector("form");
    for (const [name, value] of Object.entries(inputs)) {
        const control = form.elements[name];
        control.value = control.type === "number" && !control.required && !value ? "" : value;
    }
    form.dispatchEvent(new Event("input"));
    const texts = (what) => [...form.querySelectorAll(what)].map((each) => each.textContent);
    return [texts(".advice p"), texts(".chart td, .chart th")];
})"""


def model_in(html):
    name, model, _ = json.loads(re.search(r"^start\(\.\.\.(.*)\);$", html, re.MULTILINE)[1])
    return TypeAdapter(DECISIONS[name]).validate_python(model)


def shown(page):
    return Said(*page.locator(".advice p").all_text_contents())


def filled_in(page):
    controls = page.locator("form input, form select").all()
    return {x.get_attribute("name"): json.loads(x.input_value() or "0") for x in controls}


def scattered(decision, defaults, count):
    """At the defaults, at their least, or anywhere up to a thousand times away."""
    rng = np.random.default_rng(0)

    def drawn(field, reach):
        if field.choices:
            return int(rng.integers(len(field.choices)))
        if field.is_optional:  # a time, which may be left out
            return (
                0 if rng.random() < 0.45 else float(f"{300 * 10 ** rng.normal(0, reach / 3):.3g}")
            )
        if (chance := rng.random()) < 0.3:
            return field.least if chance < 0.08 else defaults[field.name]
        value = float(f"{defaults[field.name] * 10 ** rng.normal(0.4, reach):.3g}")
        return max(field.least, round(value) if field.is_whole else value)

    reaches = rng.choice([0.3, 0.7, 1.5], count)
    return [{field.name: drawn(field, reach) for field in decision.fields()} for reach in reaches]


def hold_together(browser, path):
    """Both give the same sentences, on enough cases to use every phrase."""
    decision, page = model_in(path.read_text()), browser.new_page()
    page.goto(path.as_uri())
    defaults = filled_in(page)
    count = 500 if isinstance(decision, TimedForecast) else 1500  # each of its cases is slow
    cases, used = scattered(decision, defaults, count), set()
    for inputs, (sentences, chart) in zip(cases, page.evaluate(TYPE_EACH, cases), strict=True):
        advice = decision.advise(**inputs)
        assert Said(*sentences) == worded(decision, advice, inputs), inputs
        assert chart == [cell.text for row in advice.chart for cell in row], inputs
        used |= {advice.recommendation, *advice.details, *advice.cautions}
    assert used == set(decision.phrases), set(decision.phrases) - used

    without_script = browser.new_page(java_script_enabled=False)
    without_script.goto(path.as_uri())
    assert shown(without_script) == said(decision, **defaults)
