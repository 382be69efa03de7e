"""From labelled entries to timings: which label is the size, and which names the contenders.

A guess is made only where one answer fits. Otherwise the error names the choices and the option.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from breakeven.readers.timings import vocabulary
from breakeven.readers.timings.records import (
    NO_TIME,
    ZERO_TIME,
    Choices,
    Entry,
    Job,
    Source,
    Times,
    Timings,
)
from breakeven.readers.timings.table_files import HEADING
from breakeven.readers.timings.vocabulary import has
from helpers.errors import InputError, listed, option, suggest
from helpers.formats.text import find, fold, matches

MAX_CONTENDERS = 50
MAX_JOBS = 2000
FILE = "file"  # the label that says which of several files an entry came from
_LAST_NUMBER = re.compile(r"(.*?)(?<![^\W_])(?<!\d\.)(\d+(?:\.\d+)?[kKMG]?)(?![^\W_])(\D*)")


def assigned(sources: Sequence[Source], choices: Choices) -> Timings:
    sheet = _Entries(sources, choices)
    sheet.keep_only()
    size = sheet.size_label()
    devices = sheet.device_labels(size)
    return sheet.timings(size, devices)


def _short_names(files: list[str]) -> list[str]:
    """As little of each path as tells them apart."""
    stems = [PurePath(file.removesuffix(".gz")).stem for file in files]
    folders = [PurePath(file).parent.name for file in files]
    distinct = (names for names in (stems, folders) if all(names) and len(set(names)) == len(files))
    return next(distinct, files)


def _printable(text: str) -> str:
    """A name goes to a terminal, where a control character would act."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


class _Entries:
    """The entries of all the files, with each label as a column of values."""

    def __init__(self, sources: Sequence[Source], choices: Choices) -> None:
        self.choices, self.files = choices, [source.name for source in sources]
        self.where, self.noun = listed(self.files, 3), sources[0].noun
        self.entries: list[Entry] = [entry for source in sources for entry in source.entries]
        self.decimals = [source.decimal for source in sources for _ in source.entries]
        self.results = {name for source in sources for name in source.results}
        self.cautions = [text for source in sources for text in source.cautions]
        self.assumed: list[str] = []
        for source in sources:
            if not any(entry.times for entry in source.entries):
                why = "".join(f" The first {entry.fault}." for entry in source.entries[:1])
                raise InputError(f"{source.name}: no timing can be used.{why} Time it again.")
        self.columns: dict[str, list[str]] = {}
        for at, entry in enumerate(self.entries):
            for name, value in entry.labels.items():
                if name not in self.columns:
                    self.columns[name] = [""] * len(self.entries)
                self.columns[name][at] = _printable(value)
        if len(sources) > 1:
            if FILE in self.columns:
                self.columns["file column"] = self.columns[FILE]
            named = zip(_short_names(self.files), sources, strict=True)
            self.columns[FILE] = [name for name, source in named for _ in source.entries]
        self.merged = [self.label(name) for name in (*choices.pool, *choices.sum)]

    def label(self, name: str) -> str:
        names = list(self.columns)
        return names[find(name, names, self.where, self.noun)]

    def distinct(self, label: str) -> list[str]:
        return list(dict.fromkeys(self.columns[label]))

    def keep_only(self) -> None:
        wanted = defaultdict[str, set[str]](set)
        for name, value in self.choices.only:
            values = self.distinct(label := self.label(name))
            if not (found := matches(value, values)):
                raise InputError(f"{self.where}: no {label} is {value!r}. {suggest(value, values)}")
            wanted[label].update(values[at] for at in found)
        kept = [
            at
            for at in range(len(self.entries))
            if all(self.columns[label][at] in values for label, values in wanted.items())
        ]
        if not kept:
            raise InputError(f"{self.where}: no timing fits every {option('only')}. Leave one out.")
        self.entries = [self.entries[at] for at in kept]
        self.decimals = [self.decimals[at] for at in kept]
        self.columns = {name: [cells[at] for at in kept] for name, cells in self.columns.items()}
        self.assumed += [
            f"Only timings whose {label} is {' or '.join(sorted(values))} are used."
            for label, values in wanted.items()
        ]

    def varying(self, *but: str | None) -> list[str]:
        return [
            label
            for label in self.columns
            if label not in (*but, *self.merged) and len(self.distinct(label)) > 1
        ]

    def follows(self, label: str, keys: Sequence[object]) -> bool:
        """Whether entries with the same key always have the same value of `label`."""
        return len(set(zip(keys, self.columns[label], strict=True))) == len(set(keys))

    def sizes(self, label: str) -> list[float | None]:
        cells = list(zip(self.columns[label], self.decimals, strict=True))
        known = {cell: vocabulary.size_of(*cell) for cell in set(cells)}
        return [known[cell] for cell in cells]

    def is_of_sizes(self, label: str) -> bool:
        return 2 * self.sizes(label).count(None) < len(self.entries)

    def size_label(self) -> str | None:
        if self.choices.size:
            return self.label(self.choices.size)
        taken = [*map(self.label, self.choices.device), *self.merged, FILE, HEADING]
        free = [label for label in self.columns if label not in taken]
        if exact := matches("size", free):
            return free[exact[0]]
        numeric = [label for label in free if self.is_of_sizes(label)]
        named = [
            label
            for label in numeric
            if has(label, vocabulary.SIZE) and not has(label, vocabulary.RESOURCE)
        ]
        unnamed = [
            label
            for label in numeric
            if not has(label, vocabulary.DEVICE | vocabulary.RESOURCE)
            and (label not in self.results or all(s and s % 1 == 0 for s in self.sizes(label)))
        ]
        varying = self.varying()
        found = [label for label in named if label in varying]
        found = found or [label for label in unnamed if label in varying]
        if len(found) > 1:
            raise InputError(
                f"{self.where}: the size may be any of {listed(map(repr, found))}. Say which, as "
                f"in {option('size', found[0])}."
            )
        if found and (found[0] in named or self.varying(found[0]) or self.choices.device):
            return found[0]
        return named[0] if named else self._size_from_names()

    def _size_from_names(self) -> str | None:
        """Names such as `cpu 100` and `gpu 100` hold a size, if two contenders then share one."""
        labels = self.varying(FILE, *self.results)
        if len(labels) != 1:
            return None
        parts = [_LAST_NUMBER.fullmatch(name[:500]) for name in self.columns[labels[0]]]
        stems = [f"{part[1].rstrip()}{part[3]}".strip(" _-/*=:[]()") for part in parts if part]
        sizes = [part[2] for part in parts if part]
        if len(sizes) < len(parts) or len(set(sizes)) < 2:
            return None
        files = self.columns.get(FILE, [""] * len(sizes))
        if len(set(zip(files, stems, sizes, strict=True))) == len(set(sizes)):
            return None
        self.columns[labels[0]], self.columns["size"] = stems, sizes
        self.assumed.append(f"The size is the last number in each {labels[0]}.")
        return "size"

    def device_labels(self, size: str | None) -> list[str]:
        if self.choices.device:
            labels = list(dict.fromkeys(map(self.label, self.choices.device)))
            if size in labels:
                raise InputError(f"{self.where}: {size!r} is both size and device. Change one.")
            return labels
        found = [label for label in self.varying(size) if label not in self.results]
        named = [label for label in found if has(label, vocabulary.DEVICE) or label == HEADING]
        if size:
            found = [label for label in found if not self.follows(label, self.columns[size])]
        if exact := matches("device", named):
            named = [named[exact[0]]]
        found = named or ([FILE] if FILE in found else found)
        if not found:
            raise InputError(
                f"{self.where}: nothing to compare, since every timing is of one contender. Give a "
                f"second file, or a {self.noun} that names two devices or more."
            )
        first = self.columns[found[0]]
        for other in found[1:]:
            if not (self.follows(other, first) and self.follows(found[0], self.columns[other])):
                raise InputError(
                    f"{self.where}: the contenders may be named by {self._with_values(found)}. "
                    f"Say which, as in {option('device', found[0])}; give more than "
                    "one to compare every combination."
                )
        return found[:1]

    def _with_values(self, labels: list[str]) -> str:
        return " or ".join(f"{label!r} ({listed(self.distinct(label), 3)})" for label in labels[:8])

    def _contenders(self, devices: list[str]) -> list[str]:
        for label in devices:
            if "" in self.columns[label]:
                place = self.entries[self.columns[label].index("")].place
                raise InputError(f"{place}: no {label} is given. Fill it in, or remove the timing.")
        first: dict[str, str] = {}
        names = map(", ".join, zip(*(self.columns[label] for label in devices), strict=True))
        is_table = self.noun == "column" and FILE not in devices  # in a command, case matters
        return [first.setdefault(fold(name), name) if is_table else name for name in names]

    def _jobs(self, size: str | None, devices: list[str], contenders: list[str]) -> list[Job]:
        """Entries of one contender and one job are repeats, so no other label may part them."""
        jobs = [Job()] * len(self.entries)
        if size and self.is_of_sizes(size):
            sizes = self.sizes(size)
            if None in sizes:
                at = sizes.index(None)
                raise InputError(
                    f"{self.entries[at].place}, {self.noun} {size!r}: {self.columns[size][at]!r} "
                    "is not a size. Write a number such as 1000, 1e6 or 64k."
                )
            jobs = [Job(each) for each in sizes]
        elif size:
            jobs = [Job(case=name) for name in self.columns[size]]
        cells = list(zip(contenders, jobs, strict=True))
        parting = [
            label for label in self.varying(size, *devices) if not self.follows(label, cells)
        ]
        if measured := [label for label in parting if label in self.results]:
            self.assumed.append(
                f"Rows that differ only in {listed(map(repr, measured))} are repeats, since those "
                "values seldom recur and so look like results."
            )
        if not (parting := [label for label in parting if label not in measured]):
            return jobs
        if len(set(jobs)) == 1 and parting == ["benchmark"]:
            return [Job(case=name) for name in self.columns["benchmark"]]
        label = parting[0]
        raise InputError(
            f"{self.where}: timings of one size and contender differ in "
            f"{self._with_values([label])}, so they are not repeats. Keep one with "
            f"{option('only', f'{label}={self.distinct(label)[0]}')}, add them up with "
            f"{option('sum', label)}, or count them as repeats with {option('pool', label)}."
        )

    def timings(self, size: str | None, devices: list[str]) -> Timings:
        contenders = self._contenders(devices)
        jobs = self._jobs(size, devices, contenders)
        for count, most, what in (
            (len(set(contenders)), MAX_CONTENDERS, "contenders"),
            (len(set(jobs)), MAX_JOBS, "sizes"),
        ):
            if count > most:
                raise InputError(
                    f"{self.where}: {count:,} {what}, and the limit is {most:,}. Keep some with "
                    f"{option('only')}, or split the file."
                )
        summed = [self.columns[self.label(name)] for name in self.choices.sum]
        steps: dict[tuple[str, Job], dict[tuple[str, ...], list[Times]]] = {}
        for at, (entry, name, job) in enumerate(zip(self.entries, contenders, jobs, strict=True)):
            step = tuple(column[at] for column in summed)
            repeats = steps.setdefault((name, job), {}).setdefault(step, [])
            if entry.times:
                repeats.append(entry.times)
        times: dict[str, dict[Job, Times]] = {}
        for (name, job), parts in steps.items():
            if all(parts.values()):  # a sum without its failed step would flatter the contender
                total = Times.summed([Times.pooled(repeats) for repeats in parts.values()])
                times.setdefault(name, {})[job] = total
        if not any(count > 1 for count in Counter(j for of in times.values() for j in of).values()):
            raise InputError(
                f"{self.where}, {self.noun} {devices[0]!r}: nothing to compare. Give two "
                "contenders or more that were timed at the same size."
            )
        cautions = self.cautions + self._left_out(contenders)
        if lost := [name for name in dict.fromkeys(contenders) if name not in times]:
            cautions.append(f"No timing of {listed(lost)} can be used.")
        if len({frozenset(parts) for parts in steps.values()}) > 1:
            cautions.append("Not every sum is of the same steps. Check that none is missing.")
        self.assumed += [f"A run is one of each {name}, added up." for name in self.choices.sum]
        self.assumed += [
            f"Timings that differ in {name} are repeats." for name in self.choices.pool
        ]
        size_name = size if size and any(job.size is not None for job in jobs) else ""
        device_name = ", ".join(devices)
        failed = frozenset(
            (name, job)
            for entry, name, job in zip(self.entries, contenders, jobs, strict=True)
            if entry.fault not in ("", NO_TIME, ZERO_TIME) and job not in times.get(name, {})
        )
        return Timings(self.files, times, size_name, device_name, self.assumed, cautions, failed)

    def _left_out(self, contenders: list[str]) -> list[str]:
        faulty = defaultdict[tuple[str, str], list[str]](list)
        for entry, name in zip(self.entries, contenders, strict=True):
            if entry.fault:
                faulty[name, _printable(entry.fault)].append(entry.place)
        return [
            f"A timing of {name} {fault}, and is left out ({places[0]})."
            if len(places) == 1
            else f"{len(places):,} timings of {name} are left out: each {fault} (the first is "
            f"{places[0]})."
            for (name, fault), places in faulty.items()
        ]
