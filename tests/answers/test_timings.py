"""Reading benchmark files and tables, and refusing to guess."""

import json

import numpy as np
import pytest

from breakeven.readers.timings import Choices, Job, Times, read
from breakeven.readers.timings.vocabulary import size_of
from helpers.errors import InputError, called_from


@pytest.fixture
def timings(tmp_path):
    def of(*texts, **choices):
        paths = [tmp_path / f"{name}.txt" for name in ("old", "new")[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(
                text.replace(" / ", "\n") if isinstance(text, str) else json.dumps(text)
            )
        with called_from("command"):
            return read(paths, Choices(**choices))

    return of


def means(found):
    return {(x, job.size): t.mean_s for x, its in found.times.items() for job, t in its.items()}


@pytest.mark.parametrize(
    "text",
    [
        "n,backend,time_ms / 1000,cpu,3 / 1000,cpu,5 / 1000,gpu,2",
        "Rows;Machine;Elapsed (µs) / 1.000;cpu;4000,0 / 1.000;gpu;2000,0",
        "n,device,time / 1k,cpu,4 ms / 1e3,gpu,0.002s",
        "n,device,time,unit / 1000,cpu,4,ms / 1000,gpu,2000,us",
        "n,cpu time [ms],gpu time [ms],speedup / 1000,3,2,1.5 / 1000,5,,",
        "device,1000 ms,2000 ms / cpu,4,0 / gpu,2,0",
        "n,device,run1_ms,run2_ms / 1000,cpu,3,5 / 1000,gpu,2,2",
        "n,device,run,ms,items/s / 1000,cpu,1,3,333 / 1000,cpu,2,5,200 / 1000,gpu,1,2,500",
        "n,device,ms,joules / 1000,cpu,3,1.25 / 1000,cpu,5,1.75 / 1000,gpu,2,3.5",
        "name,ms / cpu_1000,4 / gpu_1000,2 / cpu_10,OOM / gpu_10,0",
        "n,device,mean_ms,median_ms,min_ms,std_ms,runs / 1000,cpu,4,3,1,1,9 / 1000,gpu,2,1,1,1,9",
    ],
)
def test_a_table_is_read_in_its_own_words_and_units(timings, text):
    assert means(timings(text)) == pytest.approx({("cpu", 1000): 0.004, ("gpu", 1000): 0.002})


@pytest.mark.parametrize(
    ("text", "message", "choice"),
    [
        ("n,cpu,gpu / 1,4,2", "any of ns, us, ms.*--unit", {"unit": "s"}),
        ("a,b,device,s / 1,5,x,4 / 1,5,y,2 / 2,6,x,4", "'a', 'b'.*--size a", {"size": "a"}),
        ("n,device,cold_s,warm_s / 1,x,9,4 / 1,y,9,2", "--time cold_s", {"time": ("warm_s",)}),
        (
            "n,a,b,s / 1,x,p,4 / 1,y,p,2 / 1,y,q,2",
            r"'a' \(x, y\) or 'b' \(p, q\).*--device a",
            {"device": ("a",), "pool": ("b",)},
        ),
        (
            "n,device,step,s / 1,x,a,1 / 1,x,b,3 / 1,y,a,1 / 1,y,b,1",
            "'step' .* not repeats.*--only step=a",
            {"sum": ("step",)},
        ),
        (
            "n,device,threads,s / 1,x,1,4 / 1,x,2,3 / 1,y,1,2 / 1,y,2,1",
            "'threads' .* not repeats",
            {"only": (("threads", "1"),)},
        ),
    ],
)
def test_what_is_ambiguous_is_named_and_its_option_settles_it(timings, text, message, choice):
    with pytest.raises(InputError, match=message):
        timings(text)
    assert [its[Job(1)].mean_s for its in timings(text, **choice).times.values()] == [4, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("n,device,s / 1,x,4 / 1,y,2 / 1,y,2..5", "line 4, column 's': '2..5' is not a number"),
        ("n,device,s / 1,x,4 / 1,y,-2", "line 3, column 's': '-2' cannot be a time"),
        ("size,device,s / 1,x,4 / 1,y,2 / big,y,2", "line 4, column 'size': 'big' is not a size"),
        ("n,device,s / 1,x,4 / 1,y,2 / 1,,2", "line 4: no device"),
        ("n,device,s / 1,x,4 / 2,x,2", "nothing to compare"),
        ('{"results": [', "line 1: not valid JSON"),
        ({"results": [{"command": "a"}]}, "lacks 'mean'"),
        ({"results": [{"command": "a", "times": ["1"]}]}, "wrong kind"),
        ({"other": 1}, "no results of hyperfine"),
        ("n,device,s / " + " / ".join(f"1,d{x},1" for x in range(51)), "the limit is 50"),
    ],
)
def test_bad_input_is_named_by_its_place(timings, content, message):
    with pytest.raises(InputError, match=f"old.txt.*{message}"):
        timings(content)


def test_failed_runs_are_left_out_and_said(timings):
    found = timings("n,device,s,status / 1,x,4,ok / 1,y,2,ok / 1,y,0.1,FAIL")
    assert means(found) == {("x", 1): 4, ("y", 1): 2}
    assert "has FAIL under 'status'" in found.cautions[0]
    results = [
        {"command": "a", "times": [4, 0.1, 4], "exit_codes": [0, 1, 0]},
        {"command": "b", "times": [2, 2]},
    ]
    found = timings({"results": results})
    assert means(found) == {("a", None): 4, ("b", None): 2}
    assert "A timing of a failed" in found.cautions[0]


def test_hyperfine_commands_are_told_apart_by_their_turn(timings):
    results = [
        {"command": f"xz -T{threads} {n}.bin", "times": [n / threads], "parameters": {"n": str(n)}}
        for n in (1, 2, 8)
        for threads in (1, 2)
    ]
    found = timings({"results": results})
    assert list(found.times) == ["xz -T1 {n}.bin", "xz -T2 {n}.bin"]
    assert found.times["xz -T2 {n}.bin"][Job(8)].mean_s == 4


def test_hyperfine_csv_gives_its_mean_and_deviation(timings):
    text = "command,mean,stddev,median,user,system,min,max / a,4,0.5,9,9,9,9,9 / b,2,0.1,9,9,9,9,9"
    assert timings(text).times["a"][Job()] == pytest.approx((10, 4, 0.5))
    assert "10 are assumed" in timings(text).cautions[0]
    assert timings(text, runs=30).times["a"][Job()].repeats == 30


def test_google_benchmarks_aggregates_are_not_repeats(timings):
    def record(name, time, kind="iteration"):
        return {"name": name, "run_type": kind, "real_time": time, "repetitions": 5}

    records = [record("a/8/real_time", 3), record("a/8/real_time", 5)]
    records += [record("a/8/real_time_stddev", 99, "aggregate")]
    records += [record("b/8_mean", 2, "aggregate"), record("b/8_stddev", 1, "aggregate")]
    found = timings({"benchmarks": records}).times
    assert found["a"][Job(8)] == pytest.approx((2, 4e-9, 2**0.5 * 1e-9), abs=1e-20)
    assert found["b"][Job(8)] == pytest.approx((5, 2e-9, 1e-9), abs=1e-20)


def test_a_google_benchmark_with_no_repeats_and_no_mean_is_named(timings):
    kinds = {"a": "iteration", "b": "iteration", "c": "aggregate", "d_median": "aggregate"}
    kinds |= {"a_median": "aggregate"}
    records = [{"name": name, "run_type": kind, "real_time": 1} for name, kind in kinds.items()]
    cautions = timings({"benchmarks": records}).cautions
    assert [text.split(": ")[1].split()[0] for text in cautions if "left out" in text] == ["c", "d"]


def test_whole_files_are_contenders(timings):
    def of_pytest(mean):
        stats = {"mean": mean, "stddev": 0.1, "rounds": 7}
        return {"benchmarks": [{"name": "test_a[9]", "params": {"n": 9}, "stats": stats}]}

    def of_pyperf(value):
        runs = [{"warmups": [[1, 99]]}, {"values": [value, value]}, {"values": [value]}]
        return {"benchmarks": [{"metadata": {"name": x}, "runs": runs} for x in "ab"]}

    assert means(timings(of_pytest(4), of_pytest(2))) == {("old", 9): 4, ("new", 9): 2}
    assert timings(of_pyperf(4), of_pyperf(2)).times["new"][Job(case="b")] == (2, 2, 0)


def test_pooled_summaries_are_those_of_all_the_repeats():
    pooled = Times.pooled([Times.of([1, 2, 6]), Times.of([10, 20])])
    assert pooled == pytest.approx((5, 7.8, np.std([1, 2, 6, 10, 20], ddof=1)))


def test_sizes_as_people_write_them():
    texts = ["1,000", "1 000", "1e3", "1K", "4KiB", "2^10", "0.5", "big", "-1", "nan"]
    assert list(map(size_of, texts)) == [1000] * 4 + [4096, 1024, 0.5] + [None] * 3


def test_real_files(shared):
    def of(*names):
        return read([shared / "formats/timings" / name for name in names])

    threads = of("hyperfine_v0.json", "hyperfine_multithreaded.json")
    assert (list(threads.times), threads.size_name) == (
        ["hyperfine_v0", "hyperfine_multithreaded"],
        "N",
    )
    matrices = of("matmul_timings.csv")
    assert (len(matrices.times), matrices.size_name) == (4, "matrix_size")
    pythons = of("pyperf_mult_list_py36.json", "pyperf_mult_list_py38.json")
    assert [len(cases) for cases in pythons.times.values()] == [3, 3]
    assert len(of("google_benchmark.json").times) == 2  # the other two have aggregates alone


def test_a_google_benchmark_may_be_called_mean_where_no_kind_of_run_is_given(timings):
    names = ["roll_mean", "roll_mean", "roll_median", "roll_median", "sum_mean", "sum_stddev"]
    records = [{"name": name, "real_time": 1, "iterations": 9, "cpu_time": 1} for name in names]
    assert set(timings({"benchmarks": records}).times) == {"roll_mean", "roll_median", "sum"}


def test_a_version_does_not_settle_the_decimal_mark_but_another_measurement_does(timings):
    table = "n;cpu_ms;gpu_ms;{} / 100;1.250;950;{} / 100;1.250;950;{}"
    with pytest.raises(InputError, match=r"'1.250' may hold a decimal mark or a thousands"):
        timings(table.format("cuda", "12.4", "12.4"))
    assert means(timings(table.format("error", "0.5", "0.7")))["cpu", 100] == 0.00125
    assert means(timings(table.format("error", "0,5", "0,5")))["cpu", 100] == 1.25


def test_an_unclosed_quote_does_not_swallow_the_rest_of_the_file(timings):
    with pytest.raises(InputError, match=r"line 4: the file ends within quotes"):
        timings('size,seconds,device / 1,1,a / 1,2,b / 2,1,"a / 2,2,b')
