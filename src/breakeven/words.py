"""Numbers as a sentence gives them: rounded as in speech, with their unit.

report/calculator.js writes the same numbers in the browser, and a test holds the two together.
"""

import math
from decimal import Decimal
from string import Formatter
from typing import Any

from breakeven.stats import Estimate

__all__ = ["about", "counted", "percent", "percent_down", "plain"]

# Python and JavaScript round an exact tie in different ways, so none is left exact.
_NUDGE = 1 + 1e-9
_TIME_UNITS = [(7200, 3600, "hours"), (120, 60, "minutes"), (0.995, 1, "seconds")]


def about(value: float, digits: int = 2) -> str:
    """To so many significant digits, and never with an exponent: 5,300 or 3.0 or 0.012."""
    return format(Decimal(f"{value * _NUDGE:.{digits - 1}e}"), ",f") if value else "0"


def plain(value: float) -> str:
    """As it was given."""
    return format(Decimal(f"{value:.10g}"), ",f")


def times(ratio: Estimate) -> str:
    """As in "3.04× [2.92, 3.17]"."""
    value, _, interval = f"{ratio:.2f}".partition(" ")
    return f"{value}× {interval}".strip()


def percent(fraction: float) -> str:
    return f"{100 * fraction:.0f}%" if abs(fraction) >= 0.0995 else f"{100 * fraction:.1f}%"


def percent_down(fraction: float) -> str:
    """For a share that is held to a floor: 69.8% must not read as the 70% that it misses."""
    return f"{math.floor(100 * fraction * _NUDGE)}%" if fraction >= 0.01 else "under 1%"


def duration(seconds: float) -> str:
    for least_s, unit_s, unit in _TIME_UNITS:
        if seconds >= least_s:
            return f"{about(seconds / unit_s)} {unit}"
    return f"{about(1000 * seconds)} ms"


def short_duration(seconds: float) -> str:
    """With a unit's symbol, for a benchmark's times, which go down to nanoseconds."""
    for unit_s, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")):
        if seconds >= 0.9995 * unit_s:
            return f"{about(seconds / unit_s, 3)} {unit}"
    return f"{about(seconds / 1e-9, 3)} ns"


def milliseconds(value: float) -> str:
    return f"{about(value, 3 if value >= 99.5 else 2)} ms"


def rounded_up(value: float) -> str:
    """For a least value."""
    step = 10 ** (math.floor(math.log10(value)) - (2 if value < 2 else 1))
    return plain(math.ceil(value / step) * step)


def money(amount: float, currency: str = "") -> str:
    decimals = 0 if amount >= 99.95 else 2
    return _in_currency(f"{amount:,.{decimals}f}" if amount >= 1 else about(amount, 3), currency)


def price(amount: float, currency: str = "") -> str:
    """As it was given, and with its cents."""
    return _in_currency(f"{amount:,.2f}" if round(amount, 2) == amount else plain(amount), currency)


def _in_currency(number: str, currency: str) -> str:
    """A sign goes before the number, and a name after."""
    return f"{number} {currency}" if currency[-1:].isalpha() else f"{currency}{number}"


def counted(count: float, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{plain(count)} {noun}s"


class _Phrases(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        style, _, noun = format_spec.partition(" ")
        if style == "counted":
            return counted(value, noun)
        if style == "money":
            return about(value, 3)
        if not style:
            return str(value)
        styles: dict[str, Any] = {"about": about, "plain": plain, "duration": duration}
        return styles[style](value)


def filled(phrase: str, values: dict[str, Any]) -> str:
    """A phrase names each value and its style: "{nodes:counted board} in {seconds:duration}"."""
    return _Phrases().vformat(" ".join(phrase.split()), (), values)
