"""What the link model must know of a job: its bytes, its tiles, and a worker's time for them."""

from collections.abc import Sequence

from breakeven.decisions.remote_time import RemoteJob
from helpers.transport import Client
from helpers.workloads import Arrays

_MOST_TIMED_TILES = 32


def weigh(client: Client, name: str, tiles: Sequence[Arrays]) -> RemoteJob:
    """Send tiles one at a time. The time is the worker's own account, so the link plays no part.

    Of very many tiles, an even sample stands for the rest.
    """
    timed = tiles[:: -(-len(tiles) // _MOST_TIMED_TILES)]
    back_bytes, run_ms = 0, 0.0
    for tile in timed:
        result, notes = client.infer(name, tile)
        back_bytes += sum(array.nbytes for array in result.values())
        run_ms += notes.get("run_ms", float("nan"))  # a server that is not ours does not say
    abreast, scale = min(client.describe().get("lanes", 1), len(tiles)), len(tiles) / len(timed)
    sent_bytes = sum(array.nbytes for tile in tiles for array in tile.values())
    return RemoteJob(sent_bytes, scale * back_bytes, scale * run_ms / 1000 / abreast, len(tiles))
