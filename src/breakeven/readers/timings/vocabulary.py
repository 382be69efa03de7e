"""What people call their columns, and how they write units and sizes."""

import re
import unicodedata

UNITS_S = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
_SPELLINGS = {
    "ns": "ns nsec nanos nanosecond nanoseconds",
    "us": "us μs usec micros microsecond microseconds",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "s": "s sec secs second seconds",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
}
_UNIT_OF = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


TIME = _set("time times elapsed duration latency runtime wall walltime mean avg average median")
SPREAD = _set("std stddev stdev sd deviation")
NOT_A_MEAN = SPREAD | _set("max sem se err error ci var variance iqr p90 p95 p99")
RESULT = _set("per throughput speedup ratio flops gflops tflops bandwidth fps qps checksum")
SIZE = _set("size n length len rows elements items bytes batch dim dimension points samples")
DEVICE = _set(
    "device backend machine hardware host platform instance contender mode impl implementation "
    "method variant engine library system target processor accelerator"
)
RESOURCE = _set("threads cores cpus gpus workers nodes jobs procs processes ranks")
REPEAT = _set("repeat rep repetition replicate run trial iteration iter round attempt seed")
COUNT = _set("repeats reps repetitions runs trials rounds")
REMARK = _set("timestamp date datetime started start finished note notes comment comments")
STATUS = _set("status verified ok passed valid success correct")
FAILURE = _set("fail failed failure false no error oom timeout crash crashed killed dnf")

_MULTIPLES = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
_SIZE = re.compile(r"(\d+\.?\d*(?:e[+-]?\d+)?|\.\d+)(?:([kmgt])(i?))?b?", re.ASCII)
_POWER = re.compile(r"(\d{1,2})(?:\^|\*\*)(\d{1,2})", re.ASCII)
_WITH_UNIT = re.compile(r"(.*[\d.])\s*([^\W\d]+)")


def words_of(name: str) -> list[str]:
    """`execTime (ms)` gives exec, time and ms. A stroke before a unit reads as "per"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name)).casefold()
    words = re.findall(r"[^\W_]+", spaced)
    is_rate = re.search(r"/\s*(s|sec|second)\b", spaced) and not TIME & set(words)
    return [*words, "per"] if is_rate else words


def has(name: str, kind: frozenset[str]) -> bool:
    return not kind.isdisjoint(words_of(name))


def is_only(name: str, kind: frozenset[str]) -> bool:
    """Whether it is such a word and no more: `run`, `run_id` and `run 3`, but not `run_mode`."""
    words = {word.rstrip("0123456789") for word in words_of(name)}
    words -= {"", "id", "no", "number", "num", "index", "idx", "n", "at", "is"}
    return bool(words) and words <= kind


def unit_named(word: str) -> str | None:
    return _UNIT_OF.get(unicodedata.normalize("NFKC", word).casefold().strip())


def unit_in(name: str) -> str | None:
    """The unit in a column's name. `min` may be a minimum, so it counts only in brackets."""
    words = words_of(name)
    if "per" in words:  # `ms_per_call` is a time, and `calls_per_ms` is not
        words = words[: words.index("per")] if words[-1] != "per" else []
    if not re.search(r"[(\[]min[)\]]", name.casefold()):
        words = [word for word in words if word != "min"]
    return next((_UNIT_OF[word] for word in reversed(words) if word in _UNIT_OF), None)


def is_time(name: str) -> bool:
    """Whether a column of that name holds a run's time, or the mean of some."""
    unit, words = unit_in(name), set(words_of(name))
    if words & (NOT_A_MEAN | REMARK) or ("min" in words and unit != "min"):
        return False
    return unit is not None or bool(words & TIME and not words & RESULT)


def is_rate(name: str) -> bool:
    """`tokens/s`, `items_per_second` and `throughput` are, but not `ms_per_token`."""
    words = words_of(name)
    below = words[words.index("per") + 1 :] if "per" in words else None
    is_per_time = below is not None and (not below or below[0] in _UNIT_OF)
    return not is_time(name) and (is_per_time or has(name, RESULT - {"per", "checksum"}))


def stem(name: str) -> str:
    """A heading without its words for time: `GPU time (ms)` gives GPU."""

    def kept(match: re.Match[str]) -> str:
        words = words_of(match[0])
        rest = [word for word in words if word not in TIME | SPREAD and word not in _UNIT_OF]
        return match[0] if rest == words else " ".join(rest)

    shorter = re.sub(r"\(\s*\)|\[\s*\]", "", re.sub(r"[^\W_]+", kept, name))
    return re.sub(r"([_ ])[_ ]+", r"\1", shorter).strip(" _-.,/:")


def split_unit(cell: str) -> tuple[str, str | None]:
    """`12 ms` gives 12 and ms."""
    if cell[-1:].isalpha() and (match := _WITH_UNIT.fullmatch(cell)) and unit_named(match[2]):
        return match[1], unit_named(match[2])
    return cell, None


def size_of(text: str, decimal: str = ".") -> float | None:
    """1000, 1e3, 1,000, 1k, 4KiB or 2^10, as a number. None for anything else."""
    tidy = re.sub(r"[\s'’]", "", text.casefold())
    thousands = "," if decimal == "." else "."
    if re.fullmatch(rf"[1-9]\d{{0,2}}([{thousands}]\d{{3}})+", tidy):
        tidy = tidy.replace(thousands, "")
    if power := _POWER.fullmatch(tidy):
        return float(int(power[1]) ** int(power[2]))
    if not (match := _SIZE.fullmatch(tidy.replace(decimal, "."))):
        return None
    size: float = float(match[1]) * (1024 if match[3] else 1000) ** _MULTIPLES[match[2] or ""]
    return size if size < 1e300 else None
