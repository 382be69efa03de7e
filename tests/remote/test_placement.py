import json
import signal
import threading
from collections import deque
from pathlib import Path

import numpy as np
import pytest

from breakeven.decisions.link_model import LinkModel
from helpers.errors import InputError
from helpers.placement import Session, _auto
from helpers.placement._dispatch import Device, Dispatcher, _Pass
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


def test_the_last_tile_is_left_for_the_device_that_will_finish_it_first():
    fast, slow = Device("fast", [], latency_s=0.01), Device("slow", [], latency_s=1.0)
    dispatcher = Dispatcher([fast, slow])
    fast.lanes = slow.lanes = [None]

    def job(tiles):
        return _Pass([{}] * tiles, [fast, slow], False, deque(range(tiles)))

    assert dispatcher._choose(job(1), slow) is None
    assert dispatcher._choose(job(1), fast) == 0
    assert dispatcher._choose(job(500), slow) == 0


def test_auto_never_tries_a_link_that_cannot_win(small_worker, servers, toy):
    slow = servers.link(small_worker["tcp"], 2, 0).url
    with Session(load(toy("Bulky")), workers=[slow]) as session:
        assert {session.run("auto").mode for _ in range(6)} == {"local"}


def test_auto_remembers_for_one_size_only(small_worker, toy, tmp_path):
    path = tmp_path / "auto.json"
    for size in (24, 12):
        with Session(load(toy()), size, [small_worker["tcp"]], slowdown=30, settings=path) as it:
            for _ in range(8):
                it.run("auto")
    stored = json.loads(path.read_text())
    assert (stored["format"], len(stored["choices"])) == (1, 2)
    assert all(choice["trials_s"] for choice in stored["choices"].values())


def played(choice, seconds, passes):
    choice.estimates_s, modes = dict.fromkeys(seconds, 0.1), []
    for done in range(passes):
        modes.append(choice.next_mode(may_look=done == 1))
        choice.record(modes[-1], seconds[modes[-1]])
    return modes


def test_auto_settles_on_the_fastest_and_measures_again_when_that_goes_bad():
    choice = _auto.Choice()
    assert played(choice, {"local": 3, "remote": 1, "all": 2}, 9)[-3:] == ["remote"] * 3
    assert played(choice, {"local": 3, "remote": 9, "all": 4}, 12)[-3:] == ["local"] * 3


def test_a_mode_whose_trials_fell_in_a_bad_spell_gets_a_few_more():
    choice = _auto.Choice()
    assert played(choice, {"local": 4, "all": 2}, 5)[-1] == "all"
    assert played(choice, {"local": 1, "all": 2}, 4) == ["all", "local", "local", "local"]
    later = [played(choice, {"local": 1, "all": 2}, 4) for _ in range(4)]
    assert later[-1] == ["local"] * 4


def test_a_new_link_does_not_make_auto_forget_how_fast_local_is():
    choice = _auto.Choice(trials_s={"local": [1, 1], "all": [3, 3]}, bytes_per_s=1e8)
    choice.note_link(1e10)
    assert choice.trials_s == {"local": [1, 1]}


def test_settings_of_format_1_open():
    stored = _auto.recall(Path(__file__).parents[1] / "formats/auto-1.json", "key")
    assert (stored.next_mode(), stored.trials_s["local"]) == ("all", [0.2, 0.21])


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


@pytest.mark.parametrize("overlap", [0, 0.5, 1])
def test_the_link_model_recovers_planted_terms_and_inverts(overlap):
    planted, speeds = LinkModel(1e6, 0.001, 0.02, overlap), np.geomspace(50, 6400, 8)
    fitted = LinkModel.fit(1e6, 0.001, speeds, planted.seconds(speeds))
    assert fitted == pytest.approx(planted, rel=0.02)
    assert planted.seconds(planted.mbit_per_s(0.025)) == pytest.approx(0.025)
    assert planted.mbit_per_s(0.02) == np.inf
