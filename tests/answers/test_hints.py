"""Where more than one reading fits, `compare` stops, and each command that it prints works."""

import json
import shlex

import pytest
from typer.testing import CliRunner

from breakeven.commands.cli import app

PHASES = "1,4,2,3,1,6 / 2,9,4,6,1.5,11.5"


def hints_for(*words):
    done = CliRunner().invoke(app, ["compare", *words, "--json"])
    assert (done.exit_code, done.stdout) == (2, "")
    return [line.strip() for line in done.stderr.splitlines() if line.startswith("  breakeven")]


def choice_by(hint):
    done = CliRunner().invoke(app, shlex.split(hint)[1:])
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)["choice"]


@pytest.mark.parametrize(
    ("text", "first", "choice"),
    [
        ("gpu,tok_s / a,900 / b,8600", "--rate tok_s", "b"),
        ("gpu,solve_s / a,900 / b,8600", "--time solve_s", "a"),
        ("n,cpu,gpu / 1,4,2", "--time cpu --time gpu --unit s", "gpu"),
        ("Größe,Rechner,Dauer / 1,a,5 / 1,b,9 / 2,a,6 / 2,b,12", "--size 'Größe'", "a"),
        ("gpu,tok/s,list price / a,100,1 / b,200,9", "--price-column 'list price'", "a"),
        ("gpu,latency_ms,throughput / a,10,100 / b,20,300", "--time latency_ms", "a"),
        ("gpu,metric,value,unit / a,x,9,ms / b,x,4,ms / a,y,3,GB / b,y,2,GB", "metric=x", "b"),
        ("impl,iterations,time_s / a,100,2 / b,10000,5", "--work iterations", "b"),
        ("gpu,s,tokens / a,10,1500 / a,11,1610 / b,5,205 / b,5.3,212", "--work tokens", "a"),
        ("gpu,batch,time_ms / a,8,100 / b,64,200", "--work batch", "b"),
        (
            "server,req/s,error_rate / a,4100,0.01 / b,9000,0.98 / c,1000,0",
            "--failed error_rate",
            "c",
        ),
        ("server,req/s,Non-2xx / a,4100,0 / b,9000,880", "--failed Non-2xx", "a"),
        ("device,s,converged / a,100,True / b,5,False", "--failed converged=False", "a"),
        ("device,s,notes / a,100, / b,5,crashed early", "--failed 'notes=crashed early'", "a"),
        ("device,s,status / a,100,0 / b,5,1", "--failed status=1", "a"),
        ("gpu,tok/s,price_per_month / a,100,1 / b,200,9", "--ignore price_per_month", "b"),
        (
            "model,size,test,tok/s / a,4 GiB,pp,90 / a,4 GiB,tg,9 / b,8 GiB,pp,40 / b,8 GiB,tg,4",
            "--ignore size",
            "a",
        ),
        ("device,tile_size,s / cpu,0,9 / gpu,16,1 / old,0,8", "--ignore tile_size", "gpu"),
        ("variant,fps,accuracy / a,40,0.9 / b,90,0.0", "--failed accuracy=0.0", "a"),
        ("density,cpu_ms,gpu_ms / 0.1,1,2 / 0.9,90,9", "--size density", "gpu"),
        ("n,cpu_ms,gpu_ms,gpu_errors / 1,10,100,0 / 9,900,1,880", "--failed gpu_errors", "cpu"),
        ("ngl,test,tok/s / 10,pp,40 / 10,tg,4 / 99,pp,90 / 99,tg,9", "--device ngl", "99"),
        ("n,cpu_ms,in_ms,gemm_ms,out_ms / 1,4,3,1,2", "in_ms+gemm_ms+out_ms", "cpu"),
        ("device,step,s / cpu,all,5 / gpu,copy,9 / gpu,kernel,3", "--sum step", "cpu"),
        (
            "n,cpu_ms,h2d_ms,kernel_ms,d2h_ms / 1,4,2,3,1 / 2,9,4,6,1.5",
            "--time cpu_ms --time h2d_ms+kernel_ms+d2h_ms",
            "cpu",
        ),
    ],
)
def test_every_hint_runs_and_the_likeliest_is_first(write, text, first, choice):
    hints = hints_for(*write(text))
    assert hints[0].endswith(first)
    choices = list(map(choice_by, hints))
    assert choices[0] == choice


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        (f"n,cpu_ms,gpu_in_ms,gpu_kernel_ms,gpu_out_ms,gpu_total_ms / {PHASES}", "cpu"),
        (f"n,cpu_ms,in_ms,kernel_ms,out_ms,total_ms / {PHASES}", "cpu"),
        (f"n,old_ms,read_ms,solve_ms,write_ms,new_ms / {PHASES}", "old"),
        ("ranks,setup_time_s,solve_time_s,time_s / 1,1,90,91 / 4,5,20,25", "4"),
        ("device,atoms,s / cpu,10,1 / cpu,999,10 / gpu,10,2 / gpu,999,3", "gpu"),
        ("n,device,step,s / 1,x,a,1 / 1,x,b,9 / 1,y,a,0.5 / 1,y,b,2", "y"),
        ("device,task_id,s / x,1,1 / x,2,90 / y,1,0.5 / y,2,20", "y"),
        ("n,device,cold_ms,warm_ms / 1,x,9,4 / 1,y,4.5,2", "y"),
    ],
)
def test_no_hint_takes_a_part_for_the_whole_or_pools_different_work(write, text, choice):
    assert set(map(choice_by, hints_for(*write(text)))) == {choice}


def test_a_hint_keeps_the_options_that_were_given_and_is_quoted_for_a_shell(write):
    (hint,) = hints_for(
        *write("gpu,epoch,s / a,1,4 / a,2,4 / a,3,4 / b,1,2"), "--price=a=$1", "--price=b=9"
    )
    assert hint == "breakeven compare old.txt --price 'a=$1' --price b=9 --json --pool epoch"
    assert choice_by(hint) == "a"


def test_files_that_each_hold_contenders_may_be_read_either_way(write):
    files = write("device,s / cpu,8 / gpu,4", "device,s / cpu,2 / gpu,1")
    assert [choice_by(hint) for hint in hints_for(*files)][:3] == ["new", "gpu", "gpu, new"]


def test_too_many_columns_get_no_hint(write):
    header, row = (",".join(map(form.format, range(2000))) for form in ("c{}_ms", "{}.5"))
    assert hints_for(*write(f"{header} / {row}")) == []
