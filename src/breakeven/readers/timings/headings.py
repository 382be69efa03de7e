"""The headings that can mean only one thing. Any other gets its role from an option."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from helpers.formats.durations import unit_named

Kind = Literal["time", "rate", "time or rate", "deviation", "hourly price", "money", ""]
Role = Literal["size", "device", "resource", "case", "repeat", "count", "id", "remark", ""]

RESOURCES = ("threads", "cores", "cpus", "gpus", "workers", "nodes", "procs", "processes", "ranks")
_ROLES: dict[Role, str] = {  # of a whole heading, with a space between its words
    "resource": f"(n|n |num )?({'|'.join(RESOURCES)})",
    "size": "(.* )?size( .*)?|n|length|rows|elements|items|points|batch",
    "device": "(device|backend|machine|hardware|platform|instance|partition|[cg]pu)( name| type)?",
    "case": "benchmark|case|test",
    "repeat": "(run|rep|repeat|repetition|trial|round|iteration|seed)( id| no| number| index)?",
    "count": "(n |num )?(runs|reps|repeats|repetitions|trials|rounds)",
    "id": "(job |task )?id",
    "remark": "|notes?|comments?|date|datetime|timestamp|(start|end)( time)?",
}
_TIME = re.compile("[a-z]*time|wall|elapsed|duration|latency")
_AVERAGE = re.compile("mean|avg|average")
_DEVIATION = re.compile("std|stddev|stdev|sd|dev|deviation")
_STATISTIC = re.compile(r"min|max|median|p\d\d+|err|error|sem|se|ci|iqr")
_RATE = re.compile("throughput|bandwidth|[fqrt]ps|(?P<item>[kmgt]b(?=ps)|[mgtp]flop(?=s))p?s")
_MONEY = re.compile("[$€£]|price|cost|usd|eur|gbp")
_PROCESSOR = re.compile(r"([cgtn]pu|fpga)\d*")
_NUMBERED_RUN = re.compile(r"(run|rep|repeat|trial|t) ?\d+")
_OF_FAILURES = re.compile(r"(?i)fail|errors|error\W?_?(rate|count|%)")
_MULTIPLE = re.compile("[kKM]|(?i:thousands?|millions?)")
_PER = re.compile(r"/|(?<![^\W_])(?i:per)(?![^\W_])|(?<=[a-z])Per(?=[A-Z])")
# After a name, these can only be its unit. `s` or `sec` may as well stand for "per second".
_PLAIN_UNITS = re.compile("[nuμm]s(ecs?)?|.*(seconds|secs|minutes|mins|hours|nanos|micros|millis)")
_NODES = re.compile("(n|n |num |number of |no of |no |alloc |total )?nodes|node count")
_NOUNS = {  # of what a job is spread over, by a part of a heading
    **{word: word for word in ("node", "core", "rank", "thread", "worker", "task")},
    **{"gpu": "GPU", "cpu": "CPU", "proc": "rank"},
}
_CHARGE = re.compile("(node|core) ?(h|hrs?|hours?)")  # which is no run's time
_TOTAL = re.compile(r"(?i)(grand )?totals?|sum|average|mean|aggregated")
_LONGEST = 200


class Meaning(NamedTuple):
    kind: Kind = ""
    unit: str | None = None  # of a time, or that a rate is for
    item: str = "items"  # that a rate counts, or that a price is for
    name: str = ""  # the rest of the heading, which in a wide table is a contender's name
    is_statistic: bool = False  # other than the mean
    is_for_each: bool = False  # of a machine's GPUs or the like, and not for all of it


def words_of(text: str) -> list[str]:
    """`execTime (ms)` gives exec, Time and ms."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", text[:_LONGEST]))
    return re.findall(r"\d+(?:[.,^]\d+)+[^\W_]*|[^\W_]+|[$€£]", spaced)


def item_of(unit: str) -> str:
    """`tokens/s` gives tokens, and the unit of a time nothing."""
    return unit.rpartition("/")[0]


@lru_cache(maxsize=2**14)
def role_of(heading: str) -> Role:
    plain = " ".join(words_of(heading)).casefold()
    return next((role for role, form in _ROLES.items() if re.fullmatch(form, plain)), "")


def counts_nodes(heading: str) -> bool:
    return bool(_NODES.fullmatch(" ".join(words_of(heading)).casefold()))


def resource_in(heading: str) -> str:
    """`AllocCPUS` gives CPU, and a heading that speaks of none nothing."""
    return next((noun for word, noun in _NOUNS.items() if word in heading.casefold()), "")


def is_total(name: str) -> bool:
    """As a spreadsheet's last row may be named."""
    return bool(_TOTAL.fullmatch(name))


def is_processor(name: str) -> bool:
    return bool(_PROCESSOR.fullmatch(name.casefold()))


def counts_failures(heading: str) -> bool:
    """A bare `error` is that of a mean."""
    return bool(_OF_FAILURES.search(heading))


def is_numbered_run(name: str) -> bool:
    return bool(_NUMBERED_RUN.fullmatch(name.casefold()))


@lru_cache(maxsize=2**14)
def meaning_of(heading: str) -> Meaning:
    """What the numbers under it are, as far as it says."""
    above, *below = _PER.split(heading[:_LONGEST])
    words, divisor = words_of(above), words_of(" ".join(below))
    per = next(filter(None, map(unit_named, divisor)), None)
    if any(_MONEY.fullmatch(word.casefold()) for word in (*words, *divisor)):
        if _is_hourly(words, divisor):
            return Meaning("hourly price", "h")
        if any(_MONEY.fullmatch(word.casefold()) for word in divisor):
            return Meaning("money")  # as in tokens/$
        return Meaning("money", per, " ".join(divisor), is_for_each=bool(per and divisor[1:]))
    if counts_failures(heading) or _CHARGE.fullmatch(" ".join(words).casefold()):
        return Meaning()
    found = _of_a_quotient(heading, words, divisor, per) if per else _of_words(heading, words)
    aside = [*(words[:-1] if per and found.kind != "time" else words), *(divisor if per else ())]
    if found.unit == "min":
        aside = [word for word in aside if word.casefold() != "min"]
    folded = [word.casefold() for word in aside]
    return found._replace(
        kind="deviation" if any(map(_DEVIATION.fullmatch, folded)) else found.kind,
        name=_name(heading, aside),
        is_statistic=any(map(_STATISTIC.fullmatch, folded)),
    )


def _is_hourly(words: list[str], divisor: list[str]) -> bool:
    """But not for a GPU-hour, which a machine may have several of in an hour."""
    rest = [word for word in divisor or words if not _MONEY.fullmatch(word.casefold())]
    if divisor:
        return list(map(unit_named, rest)) == ["h"]
    return "hourly" in map(str.casefold, rest) or list(map(unit_named, rest)) == ["h"]


def _of_a_quotient(heading: str, words: list[str], divisor: list[str], per: str) -> Meaning:
    """Something over a unit of time. Physicists write a time's own unit so, as in `t / s`."""
    last = words[-1] if words else "items"
    if _TIME.fullmatch(last.casefold()):
        return Meaning("time", per)
    if unit_named(last) == "h" and per == "ns":  # as GROMACS prints beside ns/day
        return Meaning("time", "h")
    if unit_named(last):  # simulated time; but `s/day` may be the cost of a simulated day
        is_sure = unit_named(last) in ("ns", "us") and per == "day"
    else:
        is_fine = per in ("ns", "us", "ms") and last != "ops"
        is_sure = not (is_fine or last == "t" or is_processor(last) or " /" in heading)
    item = last.casefold() if len(last) > 4 else last  # but Mb is not MB
    if len(words) > 1 and _MULTIPLE.fullmatch(words[-2]):
        item = f"{words[-2]} {item}"
    kind: Kind = "rate" if is_sure and not divisor[0][0].isdigit() else "time or rate"
    return Meaning(kind, per, item, is_for_each=len(_PER.findall(heading)) > 1)


def _of_words(heading: str, words: list[str]) -> Meaning:
    folded = [word.casefold() for word in words]
    is_bracketed = bool(re.search(r"[(\[] *[^\W\d_]+ *[)\]]|(^|[(\[]) *[^\W\d_]+/", heading))
    if rate := next(filter(None, map(_RATE.fullmatch, folded)), None):
        unit = unit_named(folded[-1])
        if unit and (is_bracketed or _PLAIN_UNITS.fullmatch(folded[-1])):
            return Meaning("time" if "/" in heading else "time or rate", unit, "item")  # ms/token
        return Meaning("rate", unit, rate["item"] or "items")
    is_in_minutes = bool(re.search(r"[(\[]min[)\]]", heading))
    core = [x for x in folded if not _describes(x) or (x == "min" and is_in_minutes)]
    if not core:
        return Meaning()
    *before, last = core
    has_time = any(map(_TIME.fullmatch, core))
    if not (unit := unit_named(last)):
        if not (_TIME.fullmatch(last) or core[0] == "time"):
            return Meaning()
        return Meaning("time", next(filter(None, map(unit_named, before)), None))
    if not before:  # `h` may be a height, and `day` a date
        is_a_unit = is_bracketed or last in ("s", "sec") or _PLAIN_UNITS.fullmatch(last)
        return Meaning("time", unit) if is_a_unit else Meaning()
    name = " ".join(before)
    is_sure = (
        is_bracketed
        or has_time
        or (_PLAIN_UNITS.fullmatch(last) and before[-1] != "ops")
        or is_processor(name)
        or is_numbered_run(name)
    )
    return Meaning("time" if is_sure else "time or rate", unit, before[-1])


def _describes(word: str) -> bool:
    return any(form.fullmatch(word) for form in (_AVERAGE, _DEVIATION, _STATISTIC))


def _name(heading: str, words: list[str]) -> str:
    """`GPU time (ms)` gives GPU."""
    kept = [
        word
        for word in words
        if not (unit_named(word) or _describes(folded := word.casefold()))
        and not (_TIME.fullmatch(folded) or _RATE.fullmatch(folded))
    ]
    as_written = re.search(r"[\W_]*".join(map(re.escape, kept)), heading)
    return as_written[0] if as_written else " ".join(kept)
