"""Reading plain tables of times and rates."""

import numpy as np
import pytest

from breakeven.readers.timings import Job
from breakeven.readers.timings.cells import size_of
from helpers.errors import InputError
from helpers.formats.durations import seconds_in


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
        "n,algorithm,ms/token / 1000,cpu,4 / 1000,gpu,2",
        "n,device,Throughput (ms/token) / 1000,cpu,4 / 1000,gpu,2",
        "n,device,Speed (s/it),memory_mb / 1000,cpu,0.004,100 / 1000,gpu,0.002,900",
        "n,device,Run 1 (ms),Run 2 (ms),Average (ms) / 1000,cpu,3,5,4 / 1000,gpu,2,2,2",
        "n,device,Time/ms / 1000,cpu,4 / 1000,gpu,2",
        "n,device,tokens/s / 1000,cpu,250 / 1000,gpu,500",
        "n,device,ops_per_min / 1000,cpu,15000 / 1000,gpu,30000",
        "n,device,throughput,duration_s / 1000,cpu,250,30 / 1000,gpu,500,30",
        "n,device,speed / 1000,cpu,250 tok/s / 1000,gpu,500 tok/s",
        "n,device,score,unit / 1000,cpu,250,ops/s / 1000,gpu,0.5,ops/ms",
        "n,cpu (MB/s),gpu (MB/s) / 1000,250,500",
        "Title /  / | n | device | time | / |--:|:-|---| / | 1000 | **cpu** | 4 ± 1 ms | /"
        " | 1000 | `gpu` | 2 ms | /  / Prose, below it.",
    ],
)
def test_a_table_is_read_in_its_own_words_and_units(means, text):
    assert means(text) == pytest.approx({("cpu", 1000): 0.004, ("gpu", 1000): 0.002})


@pytest.mark.parametrize(
    ("heading", "choices"),
    [
        ("tokens/s", {"time": ("tokens/s",)}),
        ("ns/day", {"time": ("ns/day",), "unit": "ns"}),
        ("fps", {"time": ("fps",), "unit": "s"}),
        ("time_ms", {"rate": ("time_ms",)}),
    ],
)
def test_no_option_turns_a_rate_into_a_time_or_back(timings, heading, choices):
    with pytest.raises(InputError, match="opposite answer"):
        timings(f"device,{heading} / a,1 / b,2", **choices)


@pytest.mark.parametrize("heading", ["tok_s", "images_sec", "score", "mean", "t/s", "sec/day"])
def test_a_unit_gives_no_column_its_role(timings, heading):
    unit = "day" if "day" in heading else "s"
    with pytest.raises(InputError, match=f"--rate {heading}"):
        timings(f"device,{heading} / a,10 / b,20", unit=unit)


def test_headings_that_name_no_quantity_take_the_unit(means):
    assert means("n,cpu,gpu / 1,4,2", unit="s") == {("cpu", 1): 4, ("gpu", 1): 2}
    assert means("n,old_s,new_s / 1,4,2") == {("old", 1): 4, ("new", 1): 2}


def test_a_heading_may_say_that_a_clock_is_in_hours(means):
    assert means("gpu,Time (hh:mm) / a,1:30 / b,1:00:00") == {("a", None): 5400, ("b", None): 3600}


def test_no_sum_wins_by_a_missing_step(means):
    text = "device,step,s / cpu,load,1 / cpu,solve,50 / gpu,load,{}"
    with pytest.raises(InputError, match="gpu has only some of the steps that cpu has"):
        means(text.format(2), sum=("step",))
    assert means(text.format("2 / gpu,solve,0"), sum=("step",))["gpu", None] == 2
    assert means(text.format(60), sum=("step",))["gpu", None] == 60  # it loses even so


def test_columns_add_up(means):
    found = means("n,cpu_s,copy_s,kernel_s / 1,4,2,1 / 2,8,0,1", time=("cpu_s", "copy_s+kernel_s"))
    assert [found["copy+kernel", size] for size in (1, 2)] == [3, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("n,device,s / 1,x,4 / 1,y,2 / 1,y,2..5", "line 4, column 's': '2..5' is not a number"),
        ("n,device,s / 1,x,4 / 1,y,-2", "line 3, column 's': '-2' cannot be a time"),
        ("device,tok/s / x,4 / y,-2", "line 3, column 'tok/s': '-2' cannot be a rate"),
        ("size,device,s / 1,x,4 / 1,y,2 / big,y,2", "line 4, column 'size': 'big' is not a size"),
        ("n,device,s / 1,x,4 / 1,y,2 / 1,,2", "line 4: no device"),
        ("n,device,s / 1,x,4 / 2,x,2", "nothing to compare"),
        ("device,speed / x,4 MB/s / y,2 GB/s", "only one kind of rate"),
        ("gpu,tok/s/GPU,GPUs,$/h / x,4,1,1 / y,2,8,1", "only one is for all of a contender's GPUs"),
        ("metric,x,y / tok/s,4,2 / $/hr,1,2", "Turn it round"),
        ("gpu,s,$/h / x,4,1 / x,4,2 / y,2,1", "line 3, column '\\$/h': x has a second price"),
        ("gpu,s,$/h / x,4,1 / y,2,ask", "line 3, column '\\$/h': 'ask' is no price"),
        ("a|s / -|- / x|1 /  / a|s / -|- / y|2", "line 5: a second table"),
        ('size,seconds,device / 1,1,a / 1,2,b / 2,1,"a / 2,2,b', "line 4: the file ends within"),
        ("n,device,s / " + " / ".join(f"1,d{x},1" for x in range(51)), "the limit is 50"),
    ],
)
def test_bad_input_is_named_by_its_place(timings, content, message):
    with pytest.raises(InputError, match=f"old.txt.*{message}"):
        timings(content)


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [
        ("status", "ok", "FAIL"),
        ("outcome", "COMPLETED", "NODE_FAIL"),
        ("verified", "1", "0"),
        ("exit code", "0", "137"),
        ("error", "", "CUDA out of memory"),
        ("notes", "", "OOM"),
    ],
)
def test_failed_runs_are_counted_and_left_out_of_the_mean(timings, heading, good, bad):
    found = timings(f"device,s,{heading} / x,4,{good} / y,2,{good} / y,0.1,{bad}")
    assert found.steps["y"][Job()][0][:4] == (1, 2, 0, 1)
    assert f"line 4 has {bad} under {heading!r}" in found.cautions[0]


def test_a_row_of_totals_is_no_contender(timings):
    found = timings("gpu,tok/s,PRICE_PER_HOUR / a,1,1 / b,2,1 / Total,3,2")
    assert (list(found.steps), list(found.prices)) == (["a", "b"], ["a", "b"])
    assert "the last row, Total" in found.cautions[0]


def test_a_contender_may_be_called_cached(means):
    assert means("mode,s / cached,1 / uncached,2") == {("cached", None): 1, ("uncached", None): 2}


def test_pooled_summaries_are_those_of_all_the_repeats(timings):
    text = f"device,time_s,sd,runs / a,3,{7**0.5},3 / a,15,{50**0.5},2 / b,1,1,5"
    pooled = timings(text).steps["a"][Job()][0]
    assert pooled[:3] == pytest.approx((5, 7.8, np.std([1, 2, 6, 10, 20], ddof=1)))
    assert pooled.in_order is None


def test_a_column_of_runs_gives_their_order(timings):
    found = timings("device,run,s / a,10,1 / a,2,2 / a,9,3 / b,1,1")
    assert found.steps["a"][Job()][0].in_order.tolist() == [2, 3, 1]


@pytest.mark.parametrize("heading", ["price_per_hour", "$/hr", "Hourly cost", "USD per hour"])
def test_a_column_of_hourly_prices_is_known(timings, heading):
    prices = timings(f"gpu;tok/s;{heading} / a;900,5;$0,80 / b;3100;$3").prices
    assert prices == {"a": "$0.8", "b": "$3.0"}


def test_sizes_as_people_write_them():
    texts = ["1,000", "1 000", "1e3", "1K", "4KiB", "2^10", "0.5", "big", "-1", "nan"]
    assert list(map(size_of, texts)) == [1000] * 4 + [4096, 1024, 0.5] + [None] * 3


def test_durations_as_tools_print_them():
    texts = ["1-02:03:04", "12m 5s", "3:32.5", "1d 2h", "850ms", "0m1.5s", "12", "1:75", "3 apples"]
    assert list(map(seconds_in, texts)) == [93784, 725, 212.5, 93600, 0.85, 1.5, None, None, None]


def test_a_version_does_not_settle_the_decimal_mark_but_another_measurement_does(timings, means):
    table = "n;cpu_ms;gpu_ms;{} / 100;1.250;950;{} / 100;1.250;950;{}"
    with pytest.raises(InputError, match=r"'1.250' may hold a decimal mark or a thousands"):
        timings(table.format("cuda", "12.4", "12.4"))
    assert means(table.format("error", "0.5", "0.7"))["cpu", 100] == 0.00125
    assert means(table.format("error", "0,5", "0,5"))["cpu", 100] == 1.25
