"""The layouts that tools write, each in a module. A layout fixes the measure and its unit."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from breakeven.readers.timings.columns import Columns
from breakeven.readers.timings.records import Choices, Source
from breakeven.readers.timings.tools import (
    benchmarkdotnet,
    google_benchmark,
    hyperfine,
    jmh,
    pyperf,
    pytest_benchmark,
    sacct,
    snakemake,
)
from helpers.errors import InputError

_OF_JSON = (hyperfine, pytest_benchmark, pyperf, google_benchmark)
_OF_TABLES = (hyperfine, google_benchmark, jmh, benchmarkdotnet, snakemake, sacct)


def is_json(content: bytes) -> bool:
    start = content[:200].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return re.match(rb"\{|\[\s*[\[{\]]", start) is not None


def document_in(name: str, content: bytes) -> dict[str, Any]:
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON ({error.msg}). If the benchmark was "
            "cut short, run it again."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{name}: not in UTF-8, as JSON must be. Save it so.") from None
    except (RecursionError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}


def of_json(name: str, document: dict[str, Any], choices: Choices) -> Source:
    if (version := document.get("schema_version", 2)) != 2:
        raise InputError(
            f"{name}: its schema_version is {version!r:.40}, and only hyperfine's 2 is known. "
            "Export a CSV instead, or upgrade Breakeven."
        )
    records = document.get("results") or document.get("benchmarks")
    first = records[0] if isinstance(records, list) and records else None
    for tool in _OF_JSON:
        if isinstance(first, dict) and not tool.KEYS.isdisjoint(first):
            with _as_written_by(tool.NAME, name):
                return tool.of_json(name, document, choices)
    raise InputError(
        f"{name}: this JSON holds no results of hyperfine, Google Benchmark, pytest-benchmark or "
        "pyperf. Give one of those, or a table such as the CSV of JMH or BenchmarkDotNet."
    )


def reader_of(header: list[str]) -> Callable[[Columns, Choices], Source] | None:
    """For the tool that writes this header, if any does."""
    tool = next((tool for tool in _OF_TABLES if tool.wrote(set(header))), None)
    if tool is None:
        return None

    def read(columns: Columns, choices: Choices) -> Source:
        with _as_written_by(tool.NAME, columns.table.name):
            return tool.of_table(columns, choices)

    return read


@contextmanager
def _as_written_by(tool: str, name: str) -> Iterator[None]:
    """A file that starts as a tool's, and then is not, gets a message and no traceback."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        problem = f"lacks {error}" if isinstance(error, KeyError) else "has a value of a wrong kind"
        raise InputError(
            f"{name}: a result {problem}, so the file is not as {tool} writes it. Export it again."
        ) from None
