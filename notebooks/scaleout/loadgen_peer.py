"""MLPerf's LoadGen as a peer: whether one server passes its Server scenario at a rate."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from pathlib import Path
from typing import Any

from breakeven.harness.requests import Traffic

from fresh_load import TIMEOUT_S


def is_valid(traffic: Traffic, rate_per_s: float, limit_ms: float, seconds: float) -> bool:
    """By LoadGen's own arrivals, clock and early stopping. The target must be a gRPC one, whose
    connection threads can share. A failed request raises."""
    import mlperf_loadgen as loadgen

    settings = loadgen.TestSettings()
    settings.scenario, settings.mode = loadgen.TestScenario.Server, loadgen.TestMode.PerformanceOnly
    settings.server_target_qps, settings.server_target_latency_ns = rate_per_s, int(1e6 * limit_ms)
    settings.min_duration_ms, settings.min_query_count = int(1000 * seconds), 500
    sent: list[Any] = []

    def answer(query_id: int, content: Any) -> None:
        try:
            traffic.target.send(connection, content, TIMEOUT_S)
        finally:
            loadgen.QuerySamplesComplete([loadgen.QuerySampleResponse(query_id, 0, 0)])

    def issue(queries: list[Any]) -> None:
        sent.extend(threads.submit(answer, x.id, traffic.source.draw().content) for x in queries)

    with (
        closing(traffic.target.connect()) as connection,
        ThreadPoolExecutor(100) as threads,
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),  # it writes its logs there
    ):
        system = loadgen.ConstructSUT(issue, lambda: None)
        library = loadgen.ConstructQSL(1024, 1024, lambda _: None, lambda _: None)
        loadgen.StartTest(system, library, settings)
        loadgen.DestroyQSL(library)
        loadgen.DestroySUT(system)
        for each in sent:
            each.result()
        return "Result is : VALID" in Path("mlperf_log_summary.txt").read_text()
