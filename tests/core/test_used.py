"""What a job is seen to use, and which edits then run it again."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from breakeven.build import used

JOB = """
import subprocess, sys
from pathlib import Path
sys.path.insert(0, "lib")
import kernel
subprocess.run([sys.executable, "-c", "open('../weights.txt').read()"], check=True)
Path("notes.txt").write_text(Path("notes.txt").read_text() + "more")
Path("notebooks/mine/settings.py").read_bytes()
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    names = ["lib/kernel.py", "lib/other.py", "notes.txt", "../weights.txt", "model.bin"]
    for name in [*names, "notebooks/mine/settings.py"]:
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("N = 1\n")
    monkeypatch.chdir(tmp_path / "project")


def run(program=JOB, **options):
    with used.watching(
        "job", edition := used.edition("job"), named=["model.bin"], **options
    ) as env:
        subprocess.run([sys.executable, "-c", program], env=os.environ | env, check=True)
    return edition


def write(name, text):
    """With a later time, even on a file system whose clock is coarse."""
    later_ns = Path(name).stat().st_mtime_ns + 10**9
    Path(name).write_text(text)
    os.utime(name, ns=(later_ns, later_ns))


@pytest.mark.parametrize(
    ("name", "text", "runs_again"),
    [
        ("lib/kernel.py", "N = 2\n", True),
        ("../weights.txt", "N = 2\n", True),
        ("model.bin", "N = 2\n", True),
        ("lib/kernel.py", '"""Words."""\n\nN = (1)  # more\n', False),
        ("../weights.txt", "N = 1\n", False),
        ("lib/other.py", "N = 2\n", False),
        ("notes.txt", "N = 2\n", False),
        ("notebooks/mine/settings.py", "N = 2\n", False),
    ],
)
def test_only_a_change_to_what_it_used_runs_it_again(name, text, runs_again):
    first = run()
    write(name, text)
    assert (used.edition("job") != first) == runs_again
    assert run() == used.edition("job")


def test_an_edit_while_it_runs_counts():
    edit = (
        "import os; os.system('echo N = 2 >> lib/kernel.py; touch -t 203001010000 lib/kernel.py')"
    )
    assert run(JOB + edit) != used.edition("job")


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_killed_job_resumes_only_with_the_files_that_it_began_with(is_edited):
    checkpoint = Path("checkpoint")
    with pytest.raises(subprocess.CalledProcessError):
        run(JOB + "Path('checkpoint').touch(); sys.exit(1)", checkpoint=checkpoint)
    if is_edited:
        write("lib/kernel.py", "N = 2\n")
    run("", checkpoint=checkpoint)
    assert checkpoint.exists() == ("lib/kernel.py" in used.files_of("job")) == (not is_edited)


def test_a_sites_own_customising_still_runs(monkeypatch):
    Path("lib/sitecustomize.py").write_text("open('ran', 'w').close()")
    monkeypatch.setenv("PYTHONPATH", str(Path("lib").absolute()))
    run("")
    assert Path("ran").exists()
