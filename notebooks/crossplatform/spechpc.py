"""The SPEChpc logs of Afzal, Hager and Wellein: fetching them, and reading them as runs.

`snakemake external` runs this file to fetch them.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from helpers.errors import InputError

FOLDER = "data/raw/external"
_MACHINES = {  # name, cores a node, cores a NUMA domain, fixed clock in GHz
    "Output_tiny_ClusterA": ("Ice Lake", 72, 18, 2.4),
    "Output_tiny_ClusterB": ("Sapphire Rapids", 104, 13, 2.0),
}
_SERIES = ("MEM_DP", "MEM_DP_repeat")
_WHOLE_TRAFFIC_RANKS = 39  # Sapphire Rapids logs count six of eight channels; beyond this it shows


def logs(root: Path) -> list[Path]:
    """Under `root` or one folder down, so that an unpacked archive serves as well as a clone."""
    folders = [
        f"{above}{name}/{series}"
        for name in _MACHINES
        for series in _SERIES
        for above in ("", "*/")
    ]
    return [path for folder in folders for path in sorted(root.glob(f"{folder}/*.txt"))]


def read_runs(root: Path) -> tuple[pd.DataFrame, pd.Series]:
    """The single-node runs that count memory and flops, and how many logs went each way.

    File names mislabel the counter group, so it is told from the events.
    """
    # Here, since settings.py imports this module, and the suite must not depend on the readers.
    from breakeven.readers.profiled_runs import row_of, table_of
    from helpers.counters import read

    rows, fates = [], []
    for path in logs(root):
        platform, node_cores, numa_cores, peak_ghz = _MACHINES[path.parent.parent.name]
        try:
            profile, *others = read(path)
        except InputError:
            fates.append("no readable table")
            continue
        row = row_of(profile)
        faults = {
            "several runs in the file": others,
            "another counter group": "memory_bytes" not in row or "flops" not in row,
            "more than one node": row["cores"] > node_cores,
            "no runtime": not row["runtime_s"],
        }
        fates.append(next((fault for fault, found in faults.items() if found), "used"))
        if fates[-1] == "used":
            if platform == "Sapphire Rapids" and row["cores"] > _WHOLE_TRAFFIC_RANKS:
                del row["memory_bytes"]
            labels = {"platform": platform, "application": path.name.split("-")[0], "size": "tiny"}
            rows.append(row | labels | {"numa_cores": numa_cores, "peak_ghz": peak_ghz})
    return table_of(rows), pd.Series(fates).value_counts()


def fetch(target: Path, url: str, commit: str) -> None:
    """Only that commit and the folders that we read. `target` appears whole or not at all."""
    if logs(target.parent):
        print(f"{target.parent}: holds the logs already. Delete them to fetch again.")
        return
    draft = target.parent / ".draft/logs"
    shutil.rmtree(draft.parent, ignore_errors=True)
    draft.mkdir(parents=True)
    folders = [f"{name}/{series}" for name in _MACHINES for series in _SERIES]
    try:
        for step in (
            ["init", "-q"],
            ["remote", "add", "--", "origin", url],
            ["sparse-checkout", "set", *folders],
            ["fetch", "-q", "--depth=1", "--filter=blob:none", "--", "origin", commit],
            ["checkout", "-q", "FETCH_HEAD"],
        ):
            subprocess.run(["git", "-C", draft, *step], check=True, timeout=3600)
        shutil.rmtree(draft / ".git")
        draft.rename(target)
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(f"{url} at {commit}: not fetched ({error}). Check git and the network.")
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Fetch the SPEChpc logs.")
    parser.add_argument("url")
    parser.add_argument("commit")
    given = parser.parse_args()
    fetch(Path(FOLDER, "PMBS23-AD"), given.url, given.commit)
