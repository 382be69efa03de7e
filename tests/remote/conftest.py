from pathlib import Path

import pytest

from breakeven.harness.servers import Servers

TOYS = Path(__file__).parents[1] / "toys.py"


@pytest.fixture(scope="session")
def toy():
    return lambda name="Squares": f"{TOYS}:{name}"


@pytest.fixture(scope="module")
def small_worker(toy):
    """By wire, the URLs of a worker with tight limits."""
    with Servers() as started:
        named = [f"--workload={toy(name)}" for name in ("Squares", "Raises", "Bulky")]
        grpc, tcp = started.worker(*named, "--max-mib=8", "--stall-s=1", "--for-s=600").urls
        yield {"grpc": grpc, "tcp": tcp}


@pytest.fixture(params=["grpc", "tcp"])
def wire(request):
    return request.param
