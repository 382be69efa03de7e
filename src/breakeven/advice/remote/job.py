"""How long a job takes on a worker across a link. Nothing in it is fitted.

A job goes through three stages: out, compute and back. Its tiles follow each other through them,
so the longest stage runs all the time, and of the other two only one tile's share shows:

    time = round trip + the longest stage + the other two / tiles

The calculator and a workload's report use this.
"""

import math
from typing import NamedTuple

# Of a link's rated speed: a full Ethernet frame of 1,514 bytes carries 1,448, and TLS adds 22 bytes
# to every 16,384.
PAYLOAD_SHARE = 1448 / 1514 * 16384 / 16406
_TILE_HEADER_BYTES = 250  # a frame's header, with a token, each way
_BYTES_PER_MBIT = 125_000


class RemoteJob(NamedTuple):
    sent_bytes: float
    back_bytes: float
    compute_s: float  # on the far device, with its software's time for each call
    tiles: int = 1

    def seconds(self, round_trip_s: float, payload_mbit_per_s: float) -> float:
        out_s, back_s = (each / payload_mbit_per_s for each in self._mbit())
        longest_s = max(out_s, self.compute_s, back_s)
        return round_trip_s + longest_s + (out_s + self.compute_s + back_s - longest_s) / self.tiles

    def plain_sum_s(self, round_trip_s: float, payload_mbit_per_s: float) -> float:
        """The simple rule. A link carries both directions at once, so it counts the busier."""
        return round_trip_s + max(self._mbit()) / payload_mbit_per_s + self.compute_s

    def slowest_link(self, round_trip_s: float, within_s: float) -> float:
        """The payload Mbit/s from which it takes `within_s` or less; infinite if none will do."""
        spare_s, (less, more) = within_s - round_trip_s, sorted(self._mbit())
        if spare_s <= self.compute_s:
            return math.inf
        if_compute_is_longest = (less + more) / self.tiles / (spare_s - self.compute_s)
        if_wire_is_longest = (more + less / self.tiles) / (spare_s - self.compute_s / self.tiles)
        return max(if_compute_is_longest, if_wire_is_longest)

    def _mbit(self) -> tuple[float, float]:
        headers = self.tiles * _TILE_HEADER_BYTES
        return (
            (self.sent_bytes + headers) / _BYTES_PER_MBIT,
            (self.back_bytes + headers) / _BYTES_PER_MBIT,
        )
