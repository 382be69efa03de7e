import io
import shutil
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from breakeven.harness.platforms import counted
from breakeven.readers import profiled_runs
from helpers.counters import read
from helpers.errors import InputError
from notebooks.crossplatform import spechpc

CRAYPAT = """\
CrayPat/X:  Version 23.09.0
Number of PEs (MPI ranks):   4
Numbers of Threads per PE:   2
==========================================
  Total
------------------------------------------
  Thread Time                   9.5 secs
  PAPI_TOT_CYC     0.1G/sec   1,000 cycles
  CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:
    LS_RD_BLK_C    0.1G/sec      30 req
  PAPI_TOT_INS                   -- instr
==========================================
Table 9:  Wall Clock Time, Memory High Water Mark
 10.25 |  50.9 | Total
"""
LIKWID = """\
+--------------+---------+-------+-------+
|     Event    | Counter | n:0:0 | n:1:1 |
+--------------+---------+-------+-------+
| INSTR_RETIRED_ANY | FIXC0 | 10 | 20 |
| CAS_COUNT_RD | MBOX0C0 |     1 |     0 |
| CAS_COUNT_RD | MBOX1C0 |     2 |     0 |
| CAS_COUNT_WR | MBOX0C1 |     4 |     0 |
| PWR_PKG_ENERGY |  PWR0 |     5 |   nil |
+--------------+---------+-------+-------+
+--------------+-------+-------+
|    Metric    | n:0:0 | n:1:1 |
+--------------+-------+-------+
| Runtime (RDTSC) [s] | 2.5 | 3.5 |
+--------------+-------+-------+
"""
PERF = """\
 Performance counter stats for './a.out':

     2.000,50 msec task-clock        #    1,000 CPUs utilized
    1.000.000      cpu_core/cycles/u #    4,5 GHz     (75,00%)
      600.000      cpu_atom/cycles/u                  (25,00%)
<not counted>      instructions                       (0,00%)

  2,000600000 seconds time elapsed
"""
PERF_X = "12;;cpu/event=0x3c,umask=0/;900;100,00;;\n1,50;msec;task-clock;900;100,00;;\n"
PERF_J = '{"counter-value" : "7,000000", "unit" : "", "event" : "cycles", "pcnt-running" : 50,00}\n'
TABLE = "application;ranks;runtime_s;PAPI_TOT_CYC;PAPI_TOT_INS\nlbm;2;1,5;80;\n"
SAMPLES = [CRAYPAT, LIKWID, PERF, PERF_X, PERF_J, TABLE]


@pytest.fixture(scope="module")
def reading(tmp_path_factory):
    path = tmp_path_factory.mktemp("profiles") / "profile"

    def call(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read(path)

    return call


@pytest.mark.parametrize(
    ("text", "elapsed_s", "ranks", "totals"),
    [
        (CRAYPAT, 10.25, 4, {"cycles": 4000, "l2_misses": 120}),
        (LIKWID, 3.5, 2, {"instructions": 30, "memory_bytes": 7 * 64}),
        (PERF, 2.0006, None, {"cycles": 900_000, "cpu_s": 2.0005}),
        (PERF.replace(".", "\u202f"), 2.0006, None, {"cycles": 900_000, "cpu_s": 2.0005}),
        (PERF_X, None, None, {"cpu_s": 0.0015}),
        (PERF_J, None, None, {"cycles": 7}),
        (TABLE, 1.5, 2, {"cycles": 80}),
    ],
)
@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_each_format(reading, text, elapsed_s, ranks, totals, ending, encoding):
    (profile,) = reading(text.replace("\n", ending), encoding)
    assert (profile.elapsed_s, profile.ranks) == (elapsed_s, ranks)
    assert profile.totals() == pytest.approx(totals)


@pytest.mark.parametrize("text", SAMPLES[:-1])
def test_several_runs_in_a_file(reading, text):
    assert reading(text + text) == reading(text) * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CRAYPAT.replace("1,000", "1,0O0"), "line 8: '1,0O0' is not a count"),
        (CRAYPAT[:260], "ends within its counters"),
        (LIKWID.replace("| 10 |", "|"), "line 4: 3 cells under a header of 4"),
        (PERF[:200], "ends before"),
        (PERF_J[:40], "line 1: this is not a whole JSON"),
        ("# started on Monday\n1.001,5,,cycles,900,100.00,,\n", "without -I"),
        ("Dear diary", "holds no counters"),
    ],
)
def test_damage_is_named(reading, text, message):
    with pytest.raises(InputError, match=f"profile.*{message}"):
        reading(text)


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(
    st.sampled_from(SAMPLES),
    st.integers(0, 500),
    st.integers(0, 60),
    st.text('|,;.-+e90 \n{"é', max_size=4),
)
def test_any_damage_gives_a_named_error_or_sane_counts(reading, text, at, cut, put):
    at %= len(text)
    try:
        profiles, named = reading(text[:at] + put + text[at + cut :]), True
    except InputError as error:
        profiles, named = [], "profile" in str(error)
    assert named
    assert all(0 <= value < np.inf for each in profiles for value in each.totals().values())


def test_the_command_names_a_bad_file_and_goes_on(breakeven, tmp_path):
    (tmp_path / "a.txt").write_text("nothing")
    (tmp_path / "b.txt").write_text(CRAYPAT)
    done = breakeven("counters", ".", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("a.txt")) == (1, 1)
    assert done.stdout.startswith(
        "file,run,event,value,scope\nb.txt,1,elapsed_s,10.25,mean_per_rank\n"
    )
    assert "b.txt,1,PAPI_TOT_CYC,1000,mean_per_rank\n" in done.stdout
    assert "b.txt,1,PAPI_TOT_INS,,mean_per_rank\n" in done.stdout


@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
def test_perf_can_count_this_process():
    if subprocess.run(
        ["perf", "stat", "-e", "page-faults", "true"], capture_output=True
    ).returncode:
        pytest.skip("perf is not allowed here")
    assert counted(lambda: [sum(range(10**7))], "task-clock,cycles")["cpu_s"] > 0


def test_every_expected_value_of_the_real_files(shared, breakeven):
    expected = pd.read_csv(shared / "formats/expected.csv", na_values="not supported")
    done = breakeven("counters", *expected.file.unique(), cwd=shared / "formats")
    found = pd.read_csv(io.StringIO(done.stdout)).query("run == 1").set_index(["file", "event"])
    values = found.value[list(zip(expected.file, expected.name, strict=True))]
    region = (expected.file == "likwid/zen1_marker_csv.txt") & (expected.name == "elapsed_s")
    expected.loc[region, "value"] = 5.901397  # the list has LIKWID's rounded copy, 5.9014
    np.testing.assert_allclose(values, expected.value, rtol=1e-12)


def test_the_spechpc_logs_agree_with_a_separate_reading(shared, tmp_path, monkeypatch):
    monkeypatch.setattr("helpers.counters.read", read_once := cache(read))
    source = shared / "studies/crossplatform/spechpc_fritz"
    subprocess.run(["tar", "xJf", source / "logs.tar.xz", "-C", tmp_path], check=True)
    theirs = pd.read_csv(source / "runs.csv").set_index("source_path")
    theirs = theirs[[(tmp_path / path).is_file() for path in theirs.index]]
    events = [name for name in theirs if name.isupper()]
    ours = [read_once(tmp_path / path)[0] for path in theirs.index]
    assert len(ours) > 3800
    assert [each.ranks for each in ours] == list(theirs.ranks)
    np.testing.assert_allclose([each.elapsed_s for each in ours], theirs.runtime_s, rtol=1e-6)
    counts = pd.DataFrame(each.events for each in ours).reindex(columns=events).astype(float)
    np.testing.assert_allclose(counts, theirs[events], rtol=1e-6)
    table, _ = spechpc.read_runs(tmp_path)
    assert len(profiled_runs.paired(table, "Ice Lake", "Sapphire Rapids")[0]) == 645
    shutil.rmtree(tmp_path)


def test_hidden_folders_are_passed_over(breakeven, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/main\n")
    (tmp_path / "run.csv").write_text("runtime_s,cycles\n1,10\n")
    done = breakeven("counters", tmp_path)
    assert (done.returncode, done.stderr, done.stdout.count("run.csv") > 0) == (0, "", True)
