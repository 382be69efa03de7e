"""A decision as a form that needs nothing fetched. Without JavaScript it shows the default case."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from html import escape
from pathlib import Path
from typing import Any

from breakeven.report.decision import FAR, Cell, Decision, Field, said
from breakeven.words import plain
from helpers.formats.durations import AFTER_A_NUMBER, UNITS_S

_SECONDS = {word: UNITS_S[unit] for word, unit in AFTER_A_NUMBER.items()}
_MEGA = {"": 1e-6, "k": 1e-3, "m": 1, "g": 1e3, "t": 1e6}
_MEBI = {"ki": 2**10 / 1e6, "mi": 2**20 / 1e6, "gi": 2**30 / 1e6, "ti": 2**40 / 1e6}
# typed.js writes out the b of Mb/s and the B of MB/s, before it drops the case.
_BITS_A_SECOND = {"bit": 1, "bit/s": 1, "bits/s": 1, "bits/sec": 1, "bps": 1, "byte/s": 8}
# By a field's unit: what each spelling is worth in it, and what to write.
_UNITS: dict[str, tuple[Mapping[str, float], str]] = {
    "": ({"k": 1e3, "m": 1e6}, "a number such as 2500 or 2.5k"),
    "/s": ({"/s": 1, "rps": 1, "k": 1e3, "k/s": 1e3}, "a rate such as 600 or 2.5k"),
    "money": ({}, "a price such as 1.25"),
    "×": ({"x": 1, "×": 1}, "a ratio such as 2.5"),
    "s": (_SECONDS, "seconds, or a time such as 1.5h, 3m32s or 3:32"),
    "ms": ({word: 1000 * x for word, x in _SECONDS.items()}, "ms, or a time such as 2s or 3:32"),
    "MB": ({f"{prefix}b": x for prefix, x in (_MEGA | _MEBI).items()}, "MB, or a size such as 2GB"),
    "Mbit/s": (
        {a + b: x * bits for a, x in _MEGA.items() for b, bits in _BITS_A_SECOND.items()},
        "Mbit/s, or a speed such as 2.5 Gbit/s",
    ),
}
# What follows a number that was read, where that is not a space and its unit.
_SUFFIXES = {"": "", "money": "", "%": "%", "×": "×", "/s": "/s"}


def form(decision: Decision, defaults: Mapping[str, float], caption: str) -> str:
    """`caption` is HTML already."""
    fields = decision.fields()
    inputs = "".join(_input(decision, x, defaults[x.name]) for x in fields if not x.row)
    first = said(decision, **defaults)
    results = "".join(
        f'<p class="{part}">{escape(text)}</p>' for part, text in first._asdict().items()
    )
    has_example = any(x.row and not x.choices and defaults[x.name] for x in fields)
    return (
        f'<figure class="calculator"><form data-decision="{type(decision).__name__}" '
        f'class="{"example" if has_example else ""}" autocomplete="off">'
        f"<fieldset disabled>{_rows(decision, defaults)}{inputs}</fieldset>"
        "<noscript><p>JavaScript is off, so this shows the default case only.</p></noscript>"
        f'<div class="advice" role="status">{results}</div>'
        f"{_chart(decision.advise(**defaults).chart)}</form>"
        f"<figcaption>{caption}</figcaption></figure><script>{_script(decision)}</script>"
    )


def _chart(rows: Sequence[Sequence[Cell]]) -> str:
    def cell(text: str, verdict: str) -> str:
        tag, title = ("td", f' title="{verdict}"') if verdict else ("th", "")
        return f"<{tag}{title}>{escape(text)}</{tag}>"

    body = "".join(f"<tr>{''.join(cell(*each) for each in row)}</tr>" for row in rows)
    return f'<div class="chart scroll"><table>{body}</table></div>'


def _rows(decision: Decision, defaults: Mapping[str, float]) -> str:
    fields = [field for field in decision.fields() if field.row]
    if not fields:
        return ""
    columns = " ".join("5fr" if x.choices else "2fr" for x in fields if x.row == 1)
    inputs = "".join(_input(decision, field, defaults[field.name]) for field in fields)
    return (
        f'<div class="rows" style="grid-template-columns: {columns}">{inputs}</div>'
        '<small class="of-example">The grey values are an example, and go as you type.</small>'
    )


def _input(decision: Decision, field: Field, value: float) -> str:
    key = f"{type(decision).__name__}-{field.name}"
    shared = f'id="{key}" name="{field.name}" aria-describedby="{key}-hint"'
    text = "" if field.is_optional and not value else plain(value).replace(",", "")
    if field.choices:
        options = "".join(
            f'<option value="{name}"{" selected" if at == value else ""}>{name}</option>'
            for at, name in enumerate(map(escape, field.choices))
        )
        control = f"<select {shared}>{options}</select>"
    elif field.row:
        control = f'<input {shared} maxlength="40" placeholder="{text}" data-example="{text}">'
    else:
        control = f'<input {shared} maxlength="40" value="{text}">'
    row = f'<span class="unseen">, row {field.row}</span>' if field.row else ""
    return (
        f'<div class="field"><label for="{key}" class="{"unseen" if field.row > 1 else ""}">'
        f"{escape(field.label)}{row}</label> {control} "
        f'<small id="{key}-hint"><output></output> {escape(field.hint)}</small></div>'
    )


def _unit(name: str) -> dict[str, Any]:
    spellings, example = _UNITS.get(name, ({name.lower(): 1}, "a number"))
    return {"spellings": spellings, "example": example, "suffix": _SUFFIXES.get(name, f" {name}")}


def _script(decision: Any) -> str:
    """In a block, so that a notebook can show it twice."""
    given = {
        "name": type(decision).__name__,
        "model": asdict(decision),
        "phrases": {key: " ".join(text.split()) for key, text in decision.phrases.items()},
        "fields": [field._asdict() for field in decision.fields()],
        "units": {field.unit: _unit(field.unit) for field in decision.fields()},
    }
    as_text = json.dumps(given, allow_nan=False).replace("<", "\\u003c")  # no name ends the script
    shared = [Path(__file__).with_name(name) for name in ("typed.js", "calculator.js")]
    *ours, its = (path.read_text(encoding="utf-8") for path in (*shared, decision.script))
    in_its_scope = f"const advise = (() => {{\n{its}\nreturn advise;\n}})();"
    code = "\n".join(['"use strict";', f"const FAR = {FAR};", *ours, in_its_scope])
    return f"\n(() => {{\n{code}\nstart({as_text});\n}})();\n"
