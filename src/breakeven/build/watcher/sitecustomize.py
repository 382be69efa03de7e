"""Notes each file that a Python process imports or opens. `used.py` puts this folder on the path
of a job's kernel, so Python runs it there and in every process that descends from it."""

import os
import sys
from importlib.util import source_from_cache

_LOG, _ROOT = os.environ["BREAKEVEN_USED_LOG"], os.environ["BREAKEVEN_USED_ROOT"] + "/"
_HERE = __file__.rpartition("/")[0]
_OURS = tuple(_HERE.removesuffix("breakeven/build/watcher") + x for x in ("breakeven/", "helpers/"))
_SYSTEM = ("/dev/", "/etc/", "/proc/", "/run/", "/sys/", "/usr/share/", f"{sys.prefix}/share/")
_NEVER = (
    os.__file__.removesuffix("os.py"),
    f"{_ROOT}.",
    f"{_ROOT}data/derived/",
    *(
        value
        for name, value in os.environ.items()
        if ("CACHE" in name or name in ("MPLCONFIGDIR", "BREAKEVEN_CA")) and value.count("/") > 1
    ),
)
_seen: set[tuple[str, str]] = set()


def _counts(path: str) -> bool:
    """Our packages do, and the user's files. Other packages, the system and caches do not."""
    if "/__pycache__/" in path:
        return False
    if path.startswith(_OURS):
        return True
    if "-packages/" in path or path.startswith(_NEVER):
        return False
    return path.startswith(_ROOT) or not ("/." in path or path.startswith(_SYSTEM))


def _note(event: str, arguments: tuple) -> None:
    if event != "open" or isinstance(arguments[0], int):
        return
    # Without pathlib, which would be imported in every process, and from within this hook.
    try:
        path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
        use = "write" if arguments[2] & (os.O_WRONLY | os.O_RDWR) else "read"
        if path.endswith(".pyc"):  # an import looks for this first, whether it is there or not
            path, use = source_from_cache(path), "import"
        if _counts(path) and (use, path) not in _seen:
            modified_ns = 0 if use == "write" else os.stat(path).st_mtime_ns  # noqa: PTH116
            _seen.add((use, path))
            with open(_LOG, "ab") as log:  # noqa: PTH123
                log.write(os.fsencode(f"{use} {modified_ns} {path}\0"))
    except (OSError, ValueError):
        pass  # the caller's own attempt will meet the same fault


sys.addaudithook(_note)

# A site may have a module of this name too, which this one would hide.
sys.path.remove(_HERE)
_this = sys.modules.pop(__name__)
try:
    import sitecustomize  # noqa: F401
except ModuleNotFoundError:
    sys.modules[__name__] = _this
