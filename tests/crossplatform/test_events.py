"""From the rows that tools write to the right counts and quantities."""

import gzip
import json
import warnings

import pytest

from helpers.counters import read
from helpers.errors import InputError


@pytest.fixture
def reading(tmp_path):
    def call(text):
        (tmp_path / "profile").write_text(text)
        return read(tmp_path / "profile")

    return call


def perf(*rows):
    lines = "".join(f"    {row}\n" for row in rows)
    return f" Performance counter stats for 'a':\n\n{lines}\n  2.0 seconds time elapsed\n"


def likwid(*rows, metrics=(), title="Group 1: MEM"):
    def box(lines):
        return "".join(f"| {' | '.join(line.split(','))} |\n" for line in lines) + "+--\n\n"

    runtime = ["Metric,HWThread 0", "Runtime (RDTSC) [s],2", *metrics]
    return f"{title}\n" + box(["Event,Counter,HWThread 0", *rows]) + box(runtime)


def on_own_counters(counts):
    return [f"{event},PMC{at},{count}" for at, (event, count) in enumerate(counts.items())]


def intel(precision, **counts):
    names = {"scalar": "SCALAR", "x": "128B_PACKED", "y": "256B_PACKED", "z": "512B_PACKED"}
    return {f"FP_ARITH_INST_RETIRED_{names[key]}_{precision}": n for key, n in counts.items()}


@pytest.mark.parametrize(
    ("counts", "totals"),
    [
        (intel("DOUBLE", scalar=1, x=10, y=100), {"flops": 421, "scalar_flops": 1}),
        (intel("SINGLE", scalar=1, x=10, y=100, z=1000), {"flops": 16841, "scalar_flops": 1}),
        (
            intel("DOUBLE", scalar=1, x=10, y=100) | intel("SINGLE", scalar=2, x=0, y=1),
            {"flops": 431, "scalar_flops": 3},
        ),
        (intel("DOUBLE", scalar=1, x=10, y=100, z="nil"), {"scalar_flops": 1}),
        (intel("DOUBLE", y=100) | intel("SINGLE", scalar=2, x=0, y=1), {"scalar_flops": 2}),
        (
            {"RETIRED_SSE_AVX_FLOPS_ALL_DP_SCALAR": 3, "RETIRED_SSE_AVX_FLOPS_ALL_DP_PACKED": 40},
            {"flops": 43, "scalar_flops": 3},
        ),
        (
            {"RETIRED_SSE_AVX_FLOPS_ALL_SP_SCALAR": 3, "RETIRED_SSE_AVX_FLOPS_ALL_SP_PACKED": 40},
            {"flops": 43, "scalar_flops": 3},
        ),
        (
            {"FP_ARITH:SCALAR_DOUBLE": 1, "fp_arith_inst_retired.scalar_single": 20},
            {"scalar_flops": 21},
        ),
        (
            {  # CrayPat's names for double precision, and perf's for single
                "FP_COMP_OPS_EXE:SSE_SCALAR_DOUBLE": 1,
                "FP_COMP_OPS_EXE:SSE_FP_PACKED_DOUBLE": 10,
                "SIMD_FP_256:PACKED_DOUBLE": 100,
                "fp_comp_ops_exe.sse_scalar_single": 2,
                "fp_comp_ops_exe.sse_packed_single": 1000,
                "simd_fp_256.packed_single": 10000,
            },
            {"flops": 84423, "scalar_flops": 3},
        ),
        ({"FP_DP_FIXED_OPS_SPEC": 1, "FP_DP_SCALE_OPS_SPEC": 10}, {"flops": 41}),
        (
            {"BR_INST_RETIRED_ALL_BRANCHES": 9, "BR_MISP_RETIRED_ALL_BRANCHES": 2},
            {"branches": 9, "branch_misses": 2},
        ),
        (
            {"CPU_CYCLES": 5, "INST_RETIRED": 7, "BR_RETIRED": 3, "BR_MIS_PRED_RETIRED": 1},
            {"cycles": 5, "instructions": 7, "branches": 3, "branch_misses": 1},
        ),
        (
            {f"CAS_COUNT_SCH{half}_{way}": 1 for half in (0, 1) for way in ("RD", "WR")},
            {"memory_bytes": 256},
        ),
        (
            {"CAS_CMD_RD": 2, "CAS_CMD_WR": 1},
            {"memory_bytes": 192, "memory_read_bytes": 128, "memory_write_bytes": 64},
        ),
        ({f"DRAM_READS_LOCAL_CHANNEL_{i}": 1 for i in range(12)}, {"memory_read_bytes": 768}),
    ],
)
def test_the_events_of_likwids_own_groups(reading, counts, totals):
    assert reading(likwid(*on_own_counters(counts)))[0].totals() == totals


def test_zen_2_traffic_is_likwids_own_figure_or_else_comes_with_a_warning(reading):
    rows = ["DRAM_CHANNEL_0,DFC0,1000000", "DRAM_CHANNEL_1,DFC1,1000000"]
    with warnings.catch_warnings(action="error"):
        (whole,) = reading(likwid(*rows, metrics=["Memory data volume [GBytes],0.512"]))
        assert whole.totals() == {"memory_bytes": 4 * 64 * 2e6}
    with pytest.warns(UserWarning, match="only some of the machine's channels"):
        assert reading(likwid(*rows))[0].totals() == {"memory_bytes": 64 * 2e6}


@pytest.mark.parametrize(
    ("rows", "events"),
    [
        (["A,MBOX0C0,-", "A,MBOX1C0,2", "A,MBOX2C0,nan", "A,MBOX10C1,3"], {"A": 5}),
        (["A,MBOX0C0,-", "A,MBOX1C0,-"], {"A": None}),
        (["A,MBOX0C0,1", "A,HBM0C0,20", "A,HBM1C0,30"], {"A": 1, "A:HBM0C0": 50}),
        (["A,PMC1,1", "A,PMC3:EDGEDETECT,2"], {"A": 1, "A:PMC3:EDGEDETECT": 2}),
        (
            ["A,CBOX0C0,1", "A,CBOX0C1,20", "A,CBOX1C0,3", "A,CBOX1C1,40"],
            {"A": 4, "A:CBOX0C1": 60},
        ),
    ],
)
def test_likwid_adds_channels_and_nothing_else(reading, rows, events):
    assert reading(likwid(*rows))[0].events == events


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        (["90      cycles:u", "10      cycles:k", "101      cycles"], {"cycles": 101}),
        (["90      cpu/cycles/u", "10      cpu/cycles/k", "91      cycles:upp"], {"cycles": 91}),
        (["90      cpu_core/cycles:u/", "10      cpu_core/cycles:k/"], {"cycles": 100}),
        (["90      cpu_core/cycles/", "10      cpu_atom/cycles/"], {"cycles": 100}),  # as with -a
        (["90      cpu_core/cycles/", "<not counted>      cpu_atom/cycles/"], {"cycles": 90}),
        (["9      armv8_pmuv3_0/inst_retired/", "7      arm_dsu_0/cycles/"], {"instructions": 9}),
        (["90      cycles:u", "<not counted>      cycles:k"], {}),
        (["90      cycles", "<not counted>      cycles:k"], {"cycles": 90}),
        (["9      cache-misses"], {"cache_misses": 9}),
        (["2480.5      task-clock      # 1.9 CPUs utilized"], {"cpu_s": 2.4805}),
        (["2,000      task-clock:u (msec)"], {"cpu_s": 2}),
        (["2,000,000,000 ns   task-clock"], {"cpu_s": 2}),
        (["3.5 Joules power/energy-pkg/", "5 pages  x/y/"], {"package_j": 3.5}),
        (
            [f"1      unc_m_cas_count.{x} [uncore_imc_{i}]" for x in ("rd", "wr") for i in (0, 1)],
            {"memory_bytes": 256},
        ),
        (
            [f"1.5 MiB  uncore_imc_{i}/cas_count_{x}/" for x in ("read", "write") for i in (0, 1)],
            {"memory_bytes": 6 * 2**20},
        ),
        (["10      cycles   (75.00%)", "14      cycles   (25.00%)"], {"cycles": 11}),
    ],
)
def test_perfs_rows_of_one_event_are_put_together_by_their_meaning(reading, rows, totals):
    assert reading(perf(*rows))[0].totals() == pytest.approx(totals)


@pytest.mark.parametrize(
    "text",
    [
        perf("N0        8     603,834,390      cycles"),
        perf("S0-D0-C1        2     603,834      cycles"),
        perf("solver-4711        603,834      cycles"),
        "N0,8,603834390,,cycles,8001000000,100.00,,\n",
        "CPU3;603834390;;cycles;8001000000;100.00;;\n",
        "solver-4711,603834390,,cycles,8001000000,100.00,,\n",
        "     1.001002003,52,ns,duration_time,52,100.00,,\n",
        '{"die" : "S0-D0", "counter-value" : "1.000000", "event" : "cycles"}\n',
    ],
)
def test_a_part_of_a_run_is_refused(reading, text):
    with pytest.raises(InputError, match=r"line \d: this is part of a run.*--per-\*\.$"):
        reading(text)


def test_two_cgroups_are_not_taken_for_one(reading):
    with pytest.raises(InputError, match="line 2: this is a second cgroup"):
        reading("5,,cycles,web,900,100.00,,\n7,,cycles,db,900,100.00,,\n")


def test_appended_runs_with_other_events_stay_apart(reading):
    first = "5,,cycles,900,100.00,,\n6,,instructions,900,100.00,,\n"
    runs = reading(first + "7,,cycles,700,100.00,,\n8,,branches,700,100.00,,\n")
    assert [run.events["cycles"] for run in runs] == [5, 7]


def craypat(*blocks):
    rule = "=" * 20
    body = "".join(f"{rule}\n  {title}\n{'-' * 20}\n{rows}" for title, rows in blocks)
    wall = "Table 9:  Wall Clock Time, Memory High Water Mark\n 10.25 |  50.9 | Total\n"
    return f"CrayPat/X\nNumber of PEs (MPI ranks):   4\n{body}{rule}\n{wall}"


REGION = ("USER / swap", "  Time      1.5 secs\n  PAPI_TOT_CYC      10 cycles\n")
ENERGY = ("Total", "  PM Energy Node 1,377 W    15,174 J\n  Process Time     40.25 secs\n")


def test_craypat_gives_the_whole_programs_counters_wherever_they_stand(reading):
    with warnings.catch_warnings(action="error"):
        (run,) = reading(craypat(REGION, ENERGY, ("Total", "  PAPI_TOT_CYC    70 cycles\n")))
    assert (run.totals(), run.elapsed_s, run.region) == ({"cycles": 280}, 10.25, "")


def test_craypats_energy_is_in_joules_for_all_nodes(reading):
    (run,) = reading(craypat(ENERGY))
    assert (run.events["PM Energy Node"], run.scope) == (15174, "sum")


def papi_call(name, parent, ops, seconds):
    counts = {"cycles": "99", "real_time_nsec": str(seconds * 10**9), "PAPI_FP_OPS": ops}
    return {"name": name, "parent_region_id": str(parent), **counts}


PAPI = {
    "threads": {
        "0": {
            "regions": {
                "0": papi_call("solve", -1, "10", 1),
                "1": papi_call("solve", 0, "4", 1),
                "2": papi_call("solve", -1, {"region_value": "20", "read_1": "5"}, 1),
            }
        },
        "1": {"regions": {"0": papi_call("solve", -1, "100", 1)}},
    }
}
PAPI_6 = {
    "cpu in mhz": "2000",
    "threads": [
        {"id": "7", "regions": [{"solve": {"cycles": "4000000000", "PAPI_FP_OPS": "130"}}]},
    ],
}


@pytest.mark.parametrize(
    ("text", "region", "elapsed_s", "totals"),
    [
        (craypat(REGION), "USER / swap", 1.5, {"cycles": 40}),
        (likwid("CPU_CYCLES,PMC0,5", title="Region swap, Group 1: X"), "swap", 2, {"cycles": 5}),
        (json.dumps(PAPI), "solve", 2, {"flops": 130}),
        (json.dumps(PAPI_6), "solve", 2, {"flops": 130}),
    ],
)
def test_a_region_is_named_and_keeps_its_own_time(reading, text, region, elapsed_s, totals):
    with pytest.warns(UserWarning, match=f"not the whole program's: run 1 is '{region}"):
        (run,) = reading(text)
    assert (run.elapsed_s, run.totals()) == (elapsed_s, totals)


def test_perf_with_no_events_still_gives_the_time(reading):
    assert reading(perf())[0].values() == {"elapsed_s": 2}


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_any_line_end_will_do(reading, line_end):
    (profile,) = reading(likwid("INSTR_RETIRED_ANY,FIXC0,12").replace("\n", line_end))
    assert profile.events == {"INSTR_RETIRED_ANY": 12}


def test_a_gzipped_profile_is_read_up_to_the_limit_once_unzipped(tmp_path):
    (path := tmp_path / "p.gz").write_bytes(gzip.compress(perf("5      cycles").encode()))
    assert read(path)[0].events == {"cycles": 5}
    path.write_bytes(gzip.compress(b" " * (2**26 + 1), 1))
    with pytest.raises(InputError, match="over the limit of 64 MiB, once unzipped"):
        read(path)


def test_counts_of_unlike_privilege_levels_get_a_warning(reading):
    with pytest.warns(UserWarning, match="cycles in user and kernel code; instructions in user c"):
        reading(perf("9      cycles", "8      instructions:u"))[0].totals()
    alike = perf("9      cycles:u", "8      instructions:u", "2 msec task-clock")
    with warnings.catch_warnings(action="error"):
        assert len(reading(alike)[0].totals()) == 3
