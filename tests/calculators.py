"""Driving a calculator in a browser, beside the Python model that it was made from."""

import json
import re

import numpy as np
from pydantic import TypeAdapter

from breakeven.advice.remote.calculator import RemoteCalculator
from breakeven.report.decision import Said, said, worded

from gpu_rental import GpuRental
from job_size import JobSize
from node_count import NodeCount
from timed_calculator import TimedForecast

KINDS = NodeCount, GpuRental, RemoteCalculator, TimedForecast, JobSize
DECISIONS = {kind.__name__: kind for kind in KINDS}
SET_EACH = """(cases) => cases.map((inputs) => {
    const form = document.querySelector("form");
    history.replaceState = () => {};  // which Chromium would throttle
    for (const [name, value] of Object.entries(inputs)) {
        form.elements[name][form.elements[name].options ? "selectedIndex" : "value"] = value;
    }
    form.dispatchEvent(new Event("input"));
    const texts = (what) => [...form.querySelectorAll(what)].map((each) => each.textContent);
    return [texts(".advice p"), texts(".chart td, .chart th")];
})"""
READ_ALL = """() => Object.fromEntries([...document.querySelectorAll("form [name]")].map(
    (x) => [x.name, x.selectedIndex ?? Number(x.value || x.placeholder)]
))"""


def model_in(html):
    given = json.loads(re.search(r"^start\((\{.*)\);$", html, re.MULTILINE)[1])
    return TypeAdapter(DECISIONS[given["name"]]).validate_python(given["model"])


def shown(page):
    return Said(*page.locator(".advice p").all_text_contents())


def type_in(page, **texts):
    """Key by key, over what the field held."""
    for name, text in texts.items():
        page.locator(f"form [name={name}]").focus()
        page.keyboard.press("Control+A")
        page.keyboard.press("Delete")
        page.keyboard.type(text)
    return shown(page)


def scattered(decision, defaults, count):
    """At the defaults, at their least, or anywhere up to a thousand times away."""
    rng = np.random.default_rng(0)

    def drawn(field, reach):
        if field.choices:
            return int(rng.integers(len(field.choices)))
        if field.is_optional:
            is_empty = rng.random() < (0.7 if field.row else 0.45)
            return 0 if is_empty else float(f"{300 * 10 ** rng.normal(0, reach / 2):.3g}")
        if (chance := rng.random()) < 0.3:
            return field.least if chance < 0.08 else defaults[field.name]
        value = float(f"{defaults[field.name] * 10 ** rng.normal(0.4, reach):.3g}")
        return min(1e12, max(field.least, round(value) if field.is_whole else value))

    reaches = rng.choice([0.1, 0.3, 0.7, 1.5], count)
    return [{field.name: drawn(field, reach) for field in decision.fields()} for reach in reaches]


def jobs(count):
    """Times that scale well, badly or not at all, with repeats, gaps and half-filled pairs."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        inputs = {
            "efficiency": int(rng.choice([30, 70, 70, 90, 120])),
            "deadline_s": int(rng.choice([0, 0, 0, 20, 100, 400])),
            "price": float(rng.choice([0, 0.2])),
        }
        serial, noise = rng.choice([0, 0.01, 0.1, 1]), rng.choice([0, 0.03, 0.5, 1.5])
        for slot, nodes in enumerate(rng.choice([0, 0, 1, 2, 3, 4, 7, 8, 9, 64], 4).tolist(), 1):
            seconds = 1000 * (serial + 1 / max(nodes, 1)) * rng.lognormal(0, noise)
            is_filled = bool(nodes) != (rng.random() < 0.01)
            inputs[f"nodes_{slot}"] = nodes
            inputs[f"seconds_{slot}"] = float(f"{seconds:.4g}") if is_filled else 0
        if any(inputs[f"nodes_{slot}"] for slot in range(1, 5)):  # or the example would show
            yield inputs


def hold_together(browser, path):
    """Both give the same sentences, on enough cases to use every phrase."""
    decision, page = model_in(path.read_text()), browser.new_page()
    page.goto(path.as_uri())
    defaults, used = page.evaluate(READ_ALL), set()
    cases = list(jobs(800)) if isinstance(decision, JobSize) else scattered(decision, defaults, 800)
    optional = {field.name for field in decision.fields() if field.is_optional}
    typed = [
        {key: "" if key in optional and not x else x for key, x in its.items()} for its in cases
    ]
    for inputs, (sentences, chart) in zip(cases, page.evaluate(SET_EACH, typed), strict=True):
        advice = decision.advise(**inputs)
        assert Said(*sentences) == worded(decision, advice, inputs), inputs
        assert chart == [cell.text for row in advice.chart for cell in row], inputs
        used |= {advice.recommendation, *advice.details, *advice.cautions}
    # No archived card is slower for each feature; "cheaper never" takes the same path.
    assert set(decision.phrases) - used <= {"faster never"}, set(decision.phrases) - used

    without_script = browser.new_page(java_script_enabled=False)
    without_script.goto(path.as_uri())
    assert shown(without_script) == said(decision, **defaults)
