import json
import shutil
import signal
import threading
from pathlib import Path

import pytest

from helpers.errors import InputError
from helpers.placement import Session, _auto
from helpers.transport import WireError
from helpers.workloads import load

SQUARES = sum(i * i for i in range(24))


@pytest.mark.filterwarnings("ignore:.*run elsewhere")
@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("mode", ["all", "auto", "remote"])
def test_a_worker_that_is_lost_mid_run(servers, toy, monkeypatch, wire, fault, mode):
    monkeypatch.setenv("TOY_TILE_S", "0.02")
    worker = servers.worker(f"--{wire}=127.0.0.1:0", "--workload", toy(), "--for-s=120")
    with Session(load(toy()), workers=worker.urls, silence_s=1) as session:
        assert worker.url in session.run("remote").tiles
        threading.Timer(0.04, worker.process.send_signal, [fault]).start()
        if mode == "remote":
            with pytest.raises(WireError, match=f"{worker.url}.*never falls back"):
                [session.run(mode) for _ in range(5)]
        else:
            for done in [session.run(mode) for _ in range(2)]:
                assert (done.checksum, sum(done.tiles.values())) == (SQUARES, 24)


def test_every_worker_gets_tiles(small_worker, toy):
    with Session(load(toy()), 200, list(small_worker.values())) as session:
        assert set(session.run("all").tiles) == {"local", *small_worker.values()}


def test_auto_leaves_out_a_link_that_cannot_win(small_worker, servers, toy):
    slow = servers.link(small_worker["tcp"], 2, 0).url
    with Session(load(toy("Bulky")), workers=[slow]) as session:
        assert {session.run("auto").mode for _ in range(6)} == {"local"}


def test_auto_remembers_each_device_for_one_size_only(small_worker, toy, tmp_path):
    path = tmp_path / "auto.json"
    for size in (24, 12):
        with Session(load(toy()), size, [small_worker["tcp"]], slowdown=30, settings=path) as it:
            for _ in range(8):
                it.run("auto")
    stored = json.loads(path.read_text())
    assert (stored["format"], [len(x) for x in stored["paces"].values()]) == (1, [2, 2])


def test_a_later_run_does_not_start_a_device_that_could_save_nothing(small_worker, toy, tmp_path):
    def run_here():
        started = []
        workload, path = load(toy()), tmp_path / "auto.json"
        workload.run = lambda tile, run=workload.run: started.append(tile) or run(tile)
        with Session(workload, workers=[small_worker["tcp"]], settings=path) as session:
            assert session.run("auto").checksum == SQUARES
            session.run("auto")
        return started

    assert run_here()
    stored = json.loads((tmp_path / "auto.json").read_text())
    (paces,) = stored["paces"].values()
    paces["local"] = dict.fromkeys(["latency_s", "interval_s", "cost_s"], 1000)
    (tmp_path / "auto.json").write_text(json.dumps(stored))
    assert not run_here()


def test_settings_of_format_1_open_and_stay_whole(tmp_path):
    released = Path(__file__).parents[1] / "formats/auto-1.json"
    path = shutil.copy(released, tmp_path / "auto.json")
    paces = _auto.recall(path, "key", tiles=8, lanes=2)
    assert paces == {"local": pytest.approx((0.05, 0.025, 0.05))}
    _auto.remember(path, "other", paces)
    assert json.loads(path.read_text())["choices"] == json.loads(released.read_text())["choices"]
    assert _auto.recall(path, "other", tiles=1, lanes=1) == paces


def test_paces_that_were_stored_open_and_stay_whole(tmp_path):
    released = Path(__file__).parents[1] / "formats/auto-be370d1.json"
    path = shutil.copy(released, tmp_path / "auto.json")
    ((key, stored),) = json.loads(released.read_text())["paces"].items()
    paces = _auto.recall(path, key, tiles=24, lanes=2)
    assert {name: pace._asdict() for name, pace in paces.items()} == stored
    _auto.remember(path, "other", paces)
    assert json.loads(path.read_text())["paces"] == {key: stored, "other": stored}


def test_a_second_process_compiles_nothing(breakeven_process, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("JAX_EXPLAIN_CACHE_MISSES", "true")
    first, second = (
        breakeven_process("run", "saxpy", "--size=100", "--mode=local") for _ in range(2)
    )
    assert "PERSISTENT COMPILATION CACHE MISS" in first.stderr
    assert second.returncode == 0
    assert "PERSISTENT COMPILATION CACHE MISS" not in second.stderr


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 2}', "format 2"), ("{", "Delete it"), ("[]", "Delete it")]
)
def test_settings_that_cannot_be_read_are_named_and_kept(tmp_path, toy, text, message):
    (path := tmp_path / "auto.json").write_text(text)
    with (
        pytest.raises(InputError, match=f"auto.json.*{message}"),
        Session(load(toy()), settings=path) as session,
    ):
        session.run("auto")
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("name", "message"),
    [("Wrong", "wrong result"), ("Raises", "line 37: run() raised"), ("Square", "'Squares'?")],
)
def test_a_faulty_workload_gets_a_message_and_no_time(breakeven, toy, name, message):
    done = breakeven("run", toy(name), "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
