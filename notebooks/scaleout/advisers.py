"""The count that `breakeven size` advises, and those of the methods that it is set against."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import breakeven
from breakeven.data.root import project_root
from helpers.transport.interface import Arrays

import simple_rules

Row = dict[str, Any]

# In the terms of the commit that it is run from.
_FITTED_MODEL = """
import json, sys, numpy
from breakeven.advice.size.probe import probe
from breakeven.advice.size.purchase import Offer, Purchase
url, model, questions = sys.argv[1:]
node = Offer("", probe(url, model, dict(numpy.load("request.npz")), 60))
print(json.dumps([Purchase.of([node], *x).options[0].count.nodes for x in json.loads(questions)]))
"""


def advised(url: str, keep_trials: bool = False, **options: Any) -> Row:
    """By `breakeven.size`, with these options. The simple rules get the same survey of the node."""
    option = breakeven.size(url, **options).purchase.options[0]
    count, question = option.count, (option.count.asked.rate_per_s, options["p99_ms"])
    row = {
        "answer": count.status,
        "advised": count.nodes,
        "spent_s": count.tried.spent_s,
        "proof_s": option.proof.seconds if option.proof else None,
        "proof_p99_ms": option.latency_ms(option.proof),
        "capacity_per_s": option.capacity_per_s,
        "by_mmc": simple_rules.nodes_by_mmc(option.model, *question),
        "by_capacity": simple_rules.nodes_by_capacity(option.model, *question),
    }
    if keep_trials:  # a run may be shared, so it holds no address and no path
        origin = count.tried.origin.model_copy(update={"node": "your first node", "options": []})
        row["trials"] = count.tried.model_copy(update={"origin": origin}).model_dump_json()
    return row


def by_fitted_model(
    commit: str, url: str, model: str, arrays: Arrays, questions: Sequence[Sequence[float]]
) -> list[int | None]:
    """For each rate and limit, by `size` as it was at that commit of a clone, where it fitted a
    queueing model to a minute of one repeated request."""
    with tempfile.TemporaryDirectory() as folder:
        export = ["git", "-C", str(project_root()), "archive", commit, "src"]
        subprocess.run(["tar", "x"], input=subprocess.check_output(export), cwd=folder, check=True)
        np.savez(Path(folder) / "request.npz", allow_pickle=False, **arrays)
        command = [sys.executable, "-c", _FITTED_MODEL, url, model, json.dumps(questions)]
        env = os.environ | {"PYTHONPATH": f"{folder}/src"}
        return list(json.loads(subprocess.check_output(command, cwd=folder, env=env)))
