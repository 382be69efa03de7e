"""What `load` and `size` send to a server."""

from pathlib import Path

from helpers import workloads
from helpers.cluster.load import inputs_for
from helpers.errors import InputError
from helpers.transport import Client
from helpers.transport.interface import Arrays
from helpers.workloads.loading import NOT_MODELS, is_model
from helpers.workloads.model_inputs import Feed


def request_for(
    client: Client,
    model: str,
    workload: str | None,
    size: int | None,
    seed: int,
    shape: list[str],
    inputs: Path | None,
) -> Arrays:
    """A workload's first tile, or else arrays as the server describes them."""
    is_built_in = model in NOT_MODELS and not (shape or inputs)
    if workload or is_built_in:
        return _first_tile(workload or model, size, shape, inputs)
    return inputs_for(client, model, size, seed, Feed.of(shape, inputs))


def _first_tile(source: str, size: int | None, shape: list[str], inputs: Path | None) -> Arrays:
    loaded = workloads.load(source, shape=shape, inputs=inputs)
    first, *others = loaded.split(loaded.inputs(size or loaded.size))
    if others and is_model(source):
        raise InputError(
            f"{source}: its batch is fixed at {loaded.size}, so a request cannot have size {size}. "
            "Leave out --size, or export the model with an open batch."
        )
    return first
