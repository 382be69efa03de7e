"""A decision as a form that needs nothing fetched. Without JavaScript it shows the default case."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from html import escape
from pathlib import Path
from typing import Any

from breakeven.report.decision import FAR, Cell, Decision, Field, said
from breakeven.words import plain

LARGEST = 1e12  # of any input


def form(decision: Decision, defaults: Mapping[str, float], caption: str) -> str:
    """`caption` is HTML already."""
    name = type(decision).__name__
    inputs = "".join(_input(name, field, defaults[field.name]) for field in decision.fields())
    first = said(decision, **defaults)
    results = "".join(
        f'<p class="{part}">{escape(text)}</p>' for part, text in first._asdict().items()
    )
    return (
        f'<figure class="calculator"><form data-decision="{name}" novalidate>'
        f"<fieldset disabled>{inputs}</fieldset>"
        "<noscript><p>JavaScript is off, so this shows the default case only.</p></noscript>"
        f'<div class="advice" role="status">{results}</div>'
        f"{_chart(decision.advise(**defaults).chart)}</form>"
        f"<figcaption>{caption}</figcaption></figure><script>{_script(name, decision)}</script>"
    )


def _chart(rows: Sequence[Sequence[Cell]]) -> str:
    def cell(text: str, verdict: str) -> str:
        tag, title = ("td", f' title="{verdict}"') if verdict else ("th", "")
        return f"<{tag}{title}>{escape(text)}</{tag}>"

    body = "".join(f"<tr>{''.join(cell(*each) for each in row)}</tr>" for row in rows)
    return f'<div class="chart"><table>{body}</table></div>' if rows else ""


def _input(form_name: str, field: Field, value: float) -> str:
    key = f"{form_name}-{field.name}"
    shared = f'id="{key}" name="{field.name}" aria-describedby="{key}-hint"'
    if field.choices:
        options = "".join(
            f'<option value="{at}"{" selected" if at == value else ""}>{escape(text)}</option>'
            for at, text in enumerate(field.choices)
        )
        control = f"<select {shared}>{options}</select>"
    else:
        step = 1 if field.is_whole else "any"
        text = "" if field.is_optional and not value else plain(value).replace(",", "")
        control = (
            f'<input {shared} type="number" inputmode="decimal" step="{step}" '
            f'min="{field.least:g}" max="{LARGEST:g}" value="{text}"'
            f"{'' if field.is_optional else ' required'}>"
        )
    return (
        f'<div class="field"><label for="{key}">{escape(field.label)}</label> {control} '
        f'<small id="{key}-hint">{escape(field.hint)}</small></div>'
    )


def _script(name: str, decision: Any) -> str:
    """In a block, so that a notebook can show it twice."""
    phrases = {key: " ".join(text.split()) for key, text in decision.phrases.items()}
    given = json.dumps([name, asdict(decision), phrases], allow_nan=False)
    as_text = given.replace("<", "\\u003c")  # so that no name can end the script
    files = (Path(__file__).with_suffix(".js"), decision.script)
    code = "\n".join(path.read_text(encoding="utf-8") for path in files)
    return f'\n(() => {{\n"use strict";\nconst FAR = {FAR};\n{code}\nstart(...{as_text});\n}})();\n'
