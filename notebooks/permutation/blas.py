"""Whether a run's baseline had BLAS at full strength, from what its record says."""

from typing import Any

# The widest vectors that each of OpenBLAS's kernels uses.
_KERNELS = {
    "SSE2": "prescott core2 penryn dunnington nehalem atom opteron barcelona bobcat katmai",
    "AVX": "sandybridge bulldozer piledriver steamroller",
    "AVX2": "haswell zen excavator",
    "AVX-512": "skylakex cooperlake sapphirerapids",
}
_WIDENING = list(_KERNELS)
REMEDY = "Measure again without `BREAKEVEN_KEEP_BLAS`, and with a recent NumPy."


def kernels(record: Any) -> list[str]:
    """NumPy and SciPy may each bring a BLAS. One that names no kernel gives its own name."""
    return [key.removeprefix("blas ") for key in record.threads_seen if key.startswith("blas ")]


def vectors_of(kernel: str) -> str | None:
    return next((key for key, names in _KERNELS.items() if kernel.lower() in names.split()), None)


def named(record: Any) -> str:
    """Such as "Haswell (AVX2)"."""
    each = (f"{x} ({vectors_of(x)})" if vectors_of(x) else x for x in kernels(record))
    return ", ".join(each) or "not recorded"


def told(record: Any) -> str:
    return f"BLAS's kernel: {named(record)}. The CPU's widest vectors: {record.machine.vectors}."


def is_narrower_than_the_cpu(record: Any) -> bool:
    """Only x86 kernels are judged."""
    if record.machine.vectors not in _WIDENING:
        return False
    narrower = _WIDENING[: _WIDENING.index(record.machine.vectors)]
    return any(vectors_of(kernel) in narrower for kernel in kernels(record))


def warning(record: Any) -> str:
    """Empty where all is well."""
    if not is_narrower_than_the_cpu(record):
        return ""
    return (
        f"BLAS ran its {named(record)} kernel on a CPU with {record.machine.vectors}, so the "
        "baseline was slower than it can be, and our speedup is overstated."
    )
