"""The files that benchmark tools and schedulers write."""

import pytest
from scipy import stats

from breakeven.readers.timings import Job, read
from helpers.errors import InputError

JMH = "Benchmark,Mode,Threads,Samples,Score,Score Error (99.9%),Unit,Param: backend / "


def first(found, name):
    return next(iter(found.steps[name].values()))[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"results": [', "line 1: not valid JSON"),
        ({"results": [{"command": "a"}]}, "lacks 'mean'"),
        ({"results": [{"command": "a", "times": ["1"]}]}, "wrong kind"),
        ({"other": 1}, "no results of hyperfine"),
        ({"schema_version": 3, "results": []}, "schema_version is 3"),
        ({"context": {"json_schema_version": 2}, "benchmarks": [{"real_time": 1}]}, "version is 2"),
    ],
)
def test_a_file_that_is_not_as_its_tool_writes_it(timings, content, message):
    with pytest.raises(InputError, match=f"old.txt.*{message}"):
        timings(content)


def run(command, *times, **parameters):
    return {"command": command, "times": times, "parameters": parameters}


def test_hyperfine_counts_failures_and_keeps_twins_apart(timings):
    results = [run("a", 4, 0.1, 4) | {"exit_codes": [0, None, 0]}, run("a", 2, 2)]
    found = timings({"results": results})
    assert (first(found, "a")[:4], first(found, "a (2)")[:4]) == ((2, 4, 0, 1), (2, 2, 0, 0))


def test_hyperfine_commands_are_told_apart_by_their_turn(means):
    results = [run(f"xz -T{t} {k}.bin", k / t, k=str(k)) for k in (1, 2, 8) for t in (1, 2)]
    found = means({"results": results})
    assert (found["xz -T1 {k}.bin", 8], found["xz -T2 {k}.bin", 8]) == (8, 4)


def test_hyperfines_reference_is_a_contender_but_has_no_size(timings):
    scan = [run(f"new -j{jobs}", 1, threads=jobs) for jobs in "12"]
    assert list(timings({"results": [run("old", 3), *scan]}).steps) == ["old", "1", "2"]
    sweep = [run(f"{name} {n}", 1, n=n) for n in "12" for name in "ab"]
    found = timings({"results": [run("old", 3), *sweep]})
    assert (list(found.steps), "the reference" in found.cautions[0]) == (["a {n}", "b {n}"], True)


def test_hyperfine_csv_gives_its_mean_and_deviation(timings):
    text = "command,mean,stddev,median,user,system,min,max / a,4,0.5,9,9,9,9,9 / b,2,0.1,9,9,9,9,9"
    assert first(timings(text), "a")[:3] == (10, 4, 0.5)
    assert "cannot show failed runs, and 10 runs are assumed" in timings(text).cautions[0]
    assert first(timings(text, runs=30), "a").good == 30
    with pytest.raises(InputError, match="Leave out --time user"):
        timings(text, time=("user",))


def google(name, time, kind="iteration"):
    return {"name": name, "run_type": kind, "real_time": time, "repetitions": 5, "time_unit": "s"}


def test_google_benchmarks_aggregates_are_not_repeats(timings):
    records = [google("a/8/real_time", 3), google("a/8/real_time", 5)]
    records += [google("a/8/real_time_stddev", 99, "aggregate"), google("c_median", 1, "aggregate")]
    records += [google("b/8_mean", 2, "aggregate"), google("b/8_stddev", 1, "aggregate")]
    found = timings({"benchmarks": records})
    assert first(found, "a")[:3] == pytest.approx((2, 4, 2**0.5))
    assert first(found, "b")[:3] == (5, 2, 1)
    assert found.cautions[0].startswith("Left out: c in")


def test_a_google_benchmark_may_be_called_mean_where_no_kind_of_run_is_given(timings):
    names = ["roll_mean", "roll_mean", "roll_median", "roll_median", "sum_mean", "sum_stddev"]
    records = [{"name": name, "real_time": 1, "iterations": 9, "cpu_time": 1} for name in names]
    assert set(timings({"benchmarks": records}).steps) == {"roll_mean", "roll_median", "sum"}


@pytest.mark.parametrize(("release", "printed"), [("v1.8.4", 2), ("v1.9.0", 8), (None, 2)])
def test_four_threads_that_each_take_as_long_are_four_times_as_fast(means, release, printed):
    context = {"library_version": release} if release else {}
    records = [google("a/threads:1", 8), google("a/threads:4", printed)]
    assert means({"context": context, "benchmarks": records}) == {("1", None): 8, ("4", None): 2}


def test_threads_in_googles_csv_are_refused_only_where_the_release_matters(timings, means):
    header = "name,iterations,real_time,cpu_time,time_unit / "
    with pytest.raises(InputError, match=r"before 1\.9\.0"):
        timings(header + "a/threads:1,1,8,8,s / a/threads:4,1,2,2,s")
    assert means(header + "a/threads:4,1,8,8,s / b/threads:4,1,2,2,s")["b", None] == 2


def test_two_clocks_are_set_like_against_like(means):
    records = [google("cpu", 10), google("gpu/manual_time", 1), google("gpu/real_time", 12)]
    assert means({"benchmarks": records}) == {
        ("cpu", "real_time"): 10,
        ("gpu", "manual_time"): 1,
        ("gpu", "real_time"): 12,
    }


def test_pytests_functions_are_named_by_their_id_and_not_their_address(means):
    def record(function, n, mean):
        params = {"f": f"UNSERIALIZABLE[<function {function} at 0x{n}>]", "n": n}
        stats = {"mean": mean, "stddev": 0.1, "rounds": 7}
        name = f"test_a[{n}-{function}]"
        return {"name": name, "params": params, "param": f"{n}-{function}", "stats": stats}

    records = [record("slow", 1, 4), record("slow", 9, 5), record("fast", 9, 2)]
    assert means({"benchmarks": records}) == {("slow", 1): 4, ("slow", 9): 5, ("fast", 9): 2}


def test_a_process_of_pyperf_is_a_repeat(timings):
    def of_pyperf(value):
        runs = [{"warmups": [[1, 99]]}, {"values": [value, value]}, {"values": [value]}]
        return {"benchmarks": [{"metadata": {"name": x}, "runs": runs} for x in "ab"]}

    assert timings(of_pyperf(4), of_pyperf(2)).steps["new"][Job(case="b")][0][:2] == (2, 2)


def test_jmh_gives_its_rate_its_error_and_no_profilers_rows(timings):
    error = stats.t.ppf(0.9995, 4) * 6 / 5**0.5
    rows = [f"x.A.run,thrpt,1,5,60,{error},ops/min,{name}" for name in ("cpu", "gpu")]
    text = JMH + " / ".join([*rows, "x.A.run:gc.alloc.rate,thrpt,1,5,9,1,MB/sec,cpu"])
    assert first(timings(text), "cpu")[:3] == pytest.approx((5, 1, 0.1))
    assert first(timings(text, unit="s"), "cpu").mean_s == 1
    with pytest.raises(InputError, match="opposite answer"):
        timings(text, time=("Score",))


def test_jmhs_modes_are_not_mixed(timings, means):
    rows = ["thrpt,1,5,4,1,ops/s,cpu", "thrpt,1,5,8,1,ops/s,gpu", "avgt,1,5,250,1,ms/op,cpu"]
    text = JMH + " / ".join(f"x.A.run,{row}" for row in rows)
    with pytest.raises(InputError, match="--only mode=thrpt"):
        timings(text)
    assert means(text, only=("mode=thrpt",)) == {("cpu", None): 0.25, ("gpu", None): 0.125}


def test_benchmarkdotnets_error_tells_its_iterations(timings):
    errors = {n: stats.t.ppf(0.9995, n - 1) * 20 / n**0.5 for n in (3, 15)}
    text = (
        "Method,Job,Runtime,N,Mean,Error,StdDev,Allocated"
        f' / Old,Default,.NET 8.0,64,"1,200.5 μs",{errors[15]:.2f} μs,20.00 μs,1 KB'
        f" / New,Default,.NET 8.0,64,300.0 μs,{errors[3]:.2f} μs,20.00 μs,2 KB"
        " / Bad,Default,.NET 8.0,64,NA,NA,NA,NA"
    )
    found = timings(text)
    assert first(found, "Old")[:3] == pytest.approx((15, 1.2005e-3, 20e-6))
    assert (first(found, "New").good, first(found, "Bad").failed) == (3, 1)


def test_saccts_steps_and_running_jobs_are_no_repeats(timings):
    rows = [
        ("JobID", "JobName", "Partition", "State", "Elapsed", "MaxRSS"),
        ["-" * 12] * 6,
        ("1", "md", "cpu", "COMPLETED", "1-00:00:00", ""),
        ("1.batch", "batch", "", "COMPLETED", "1-00:00:00", "12K"),
        ("2", "md", "gpu", "COMPLETED", "02:00:00", ""),
        ("3", "md", "gpu", "RUNNING", "00:00:05", ""),
        ("4", "md", "gpu", "OUT_OF_ME+", "00:00:09", ""),
    ]
    found = timings("\n".join(" ".join(cell.rjust(12) for cell in row) for row in rows))
    assert [first(found, x)[:4] for x in found.steps] == [(1, 86400, 0, 0), (1, 7200, 0, 1)]


def test_real_files(shared):
    def of(*names):
        return read([shared / "formats/timings" / name for name in names])

    threads = of("hyperfine_v0.json", "hyperfine_multithreaded.json")
    assert list(threads.steps) == ["hyperfine_v0", "hyperfine_multithreaded"]
    matrices = of("matmul_timings.csv")
    assert (threads.size_name, matrices.size_name, len(matrices.steps)) == ("N", "matrix_size", 4)
    pythons = of("pyperf_mult_list_py36.json", "pyperf_mult_list_py38.json")
    assert [len(cases) for cases in pythons.steps.values()] == [3, 3]
    assert len(of("google_benchmark.json").steps) == 2  # the other two have aggregates alone
