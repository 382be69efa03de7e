"""A client's and a worker's network namespaces, joined by a link that the kernel shapes.

    near ── veth ── middle: tbf for the rate, wirefilter for the delay ── veth ── far

It is real TCP, with headers, windows, loss and TLS, and none of it follows a formula of ours. It is
still an emulation: both ends share one machine. The machine's own network is never touched.
"""

import json
import os
import secrets
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from breakeven.harness.servers import Servers
from helpers.errors import InputError, listed
from helpers.transport import Credentials, launch

from namespaces import Namespace

NEAR, FAR = "192.0.2.1", "192.0.2.2"  # from a range that is kept for examples, and never routed
_PACKAGES = {  # Debian's, by the program that is needed
    "ip": "iproute2",
    "tc": "iproute2",
    "ss": "iproute2",
    "nft": "nftables",
    "iperf3": "iperf3",
    "vde_switch": "vde-switch",
    "wirefilter": "vde-wirefilter",
    "openssl": "openssl",
    "setpriv": "util-linux",
}
_PACKET_BYTES = 1514
_LEAST_QUEUE_MS = 50  # a router's queue holds a round trip, or this much
_MILLION = 1_000_000


def require() -> None:
    """Raise unless this machine can make such a link."""
    if sys.platform != "linux" or os.geteuid():
        raise InputError("A kernel-shaped link needs Linux and root. Run this target as root.")
    if missing := [program for program in _PACKAGES if not shutil.which(program)]:
        packages = " ".join(dict.fromkeys(map(_PACKAGES.__getitem__, missing)))
        raise InputError(
            f"A kernel-shaped link needs {listed(missing)}. On Debian: apt-get install {packages}"
        )
    try:
        Namespace().close()
    except OSError as error:
        raise InputError(
            f"No network namespace can be made here ({error.strerror}). In a container, allow "
            "CAP_SYS_ADMIN and CAP_NET_ADMIN."
        ) from None


class KernelLink(Servers):
    """The rate and the loss hold in each direction. Open a client within `near.entered()`."""

    def __init__(self, mbit_per_s: float, round_trip_ms: float, loss_pct: float = 0) -> None:
        super().__init__()
        require()
        try:
            self._files = Path(self.enter_context(tempfile.TemporaryDirectory()))
            self.near, self._middle, self.far = (self.enter_context(Namespace()) for _ in range(3))
            self._lay_cables(mbit_per_s, round_trip_ms)
            self._join_cables(round_trip_ms)
            if loss_pct:
                lost = round(_MILLION * loss_pct / 100)
                self._drop("loss", f"numgen random mod {_MILLION} < {lost}")
            self.credentials = self._make_credentials()
        except BaseException:
            self.close()
            raise

    def far_worker(
        self, *options: Any, wire: str = "tcp", cpus: Sequence[int] = ()
    ) -> launch.Server:
        """A worker at the far end, behind TLS and a token."""
        secured = [f"--{name}={self._files / name}" for name in ("cert", "key", "token-file")]
        with self.far.entered():
            return self.worker(f"--{wire}={FAR}:0", *secured, *options, cpus=cpus)

    def delivered(self, seconds: int) -> dict[str, Any]:
        """What iperf3 gets from near to far on one connection, after a second to gather speed."""
        self.far.start("iperf3", "--server", "--one-off", "--bind", FAR)
        _wait_until(lambda: self.far.run("ss -Hltn sport = :5201"), "iperf3")
        said = json.loads(self.near.run(f"iperf3 --client {FAR} --json --omit 1 --time {seconds}"))
        if "error" in said:
            raise RuntimeError(f"iperf3 failed: {said['error']}")
        return {
            "iperf_mbit_per_s": said["end"]["sum_received"]["bits_per_second"] / _MILLION,
            "congestion": said["end"]["sender_tcp_congestion"],
        }

    def cut(self) -> None:
        """Reset every open connection, as a router that has forgotten them would."""
        for line in self.near.run("ss -Htn state established").splitlines():
            port = line.split()[2].rpartition(":")[2]
            self._filter(self.far, "cut", f"tcp sport {port} reject with tcp reset")

    @contextmanager
    def blackout(self) -> Iterator[None]:
        """Drop every packet, in both directions."""
        self._drop("blackout", "")
        try:
            yield
        finally:
            for end in (self.near, self.far):
                end.run("nft delete table ip blackout")

    def _lay_cables(self, mbit_per_s: float, round_trip_ms: float) -> None:
        """Shaping in the middle hides the queue from both senders, as a router's is hidden."""
        burst = max(2 * _PACKET_BYTES, round(125 * mbit_per_s))  # the bytes of one millisecond
        queue_ms = max(round_trip_ms, _LEAST_QUEUE_MS)
        shape = f"tbf rate {round(1000 * mbit_per_s)}kbit burst {burst} latency {queue_ms:g}ms"
        for side, end, address in (("near", self.near, NEAR), ("far", self.far, FAR)):
            self._middle.run(
                f"ip link add to-{side} up type veth peer name wire netns {end.path}",
                f"tc qdisc replace dev to-{side} root {shape}",
            )
            end.run(f"ip address add {address}/24 dev wire", "ip link set wire up")

    def _join_cables(self, round_trip_ms: float) -> None:
        """Not every kernel has netem, so a delay is wirefilter's, between two tap devices."""
        if not round_trip_ms:
            self._bridge("join", "to-near", "to-far")
            return
        for side in ("near", "far"):
            self._middle.run(
                f"ip tuntap add tap-{side} mode tap", f"ip link set tap-{side} txqueuelen 20000 up"
            )
            self._bridge(f"join-{side}", f"to-{side}", f"tap-{side}")
        hub = self._files / "hub"
        self._middle.start("vde_switch", "--hub", "--tap", "tap-near", "--sock", hub)
        _wait_until((hub / "ctl").exists, "vde_switch")
        self._middle.start("wirefilter", "-v", f"{hub}:tap://tap-far", "-d", round_trip_ms / 2)
        _wait_until(lambda: "LOWER_UP" in self._middle.run("ip link show tap-far"), "wirefilter")

    def _bridge(self, name: str, *ports: str) -> None:
        joins = [f"ip link set {port} master {name}" for port in ports]
        self._middle.run(f"ip link add {name} up type bridge", *joins)

    def _drop(self, table: str, condition: str) -> None:
        for end in (self.near, self.far):
            self._filter(end, table, f"{condition} drop")

    def _filter(self, end: Namespace, table: str, rule: str) -> None:
        """On arrival, so that the sender learns of it only as it would across a network."""
        end.run(
            f"nft add table ip {table}",
            f"nft add chain ip {table} arrivals {{ type filter hook input priority 0 ; }}",
            f"nft add rule ip {table} arrivals iifname wire {rule}",
        )

    def _make_credentials(self) -> Credentials:
        cert, key, token = (self._files / name for name in ("cert", "key", "token-file"))
        token.write_text(secrets.token_hex(32))
        self.far.run(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
            f"-subj /CN=worker -addext subjectAltName=IP:{FAR} "
            + shlex.join(["-keyout", str(key), "-out", str(cert)])
        )
        return Credentials.read(token, ca=cert)


def _wait_until(is_ready: Callable[[], Any], what: str) -> None:
    for _ in range(500):
        if is_ready():
            return
        time.sleep(0.02)
    raise RuntimeError(f"{what} did not start within 10 s.")
