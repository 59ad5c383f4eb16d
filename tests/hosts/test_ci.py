"""The regression gate's script, and the steps of the workflow that calls the command."""

import shutil

import pytest

from commands import attempt_installed, run, run_installed
from harness import BUILD, EXAMPLES, LIBRARY, need
from nightly import NIGHTLY, self_times

SCRIPT = EXAMPLES / "ci" / "check-regression.sh"
USUAL = NIGHTLY / "2026-12-0[12].txt"
AS_USUAL = NIGHTLY / "2026-12-03.txt"
SLOW = NIGHTLY / "2026-12-04.txt"


def test_an_ordinary_run_passes(tmp_path):
    assert "| passed |" in run_installed(SCRIPT, USUAL, AS_USUAL, cwd=tmp_path)


def test_a_library_that_is_not_installed(tmp_path):
    assert "| passed |" in run(SCRIPT, USUAL, AS_USUAL, cwd=tmp_path, PROFVTAB_LIBRARY=LIBRARY)


def test_a_slow_run_fails_and_names_the_function(tmp_path):
    process = attempt_installed(SCRIPT, USUAL, SLOW, "max_p=1", cwd=tmp_path)
    assert process.returncode == 1
    assert "performance has regressed" in process.stderr
    cells = [cell.strip() for cell in process.stdout.splitlines()[2].split("|")]
    assert cells[1] == "stop-word?"
    assert float(cells[4]) == self_times(USUAL.name)["stop-word?"] / 2
    assert float(cells[5]) == self_times(SLOW.name)["stop-word?"]


def test_settings_reach_the_gate(tmp_path):
    assert "passed" in run_installed(
        SCRIPT, USUAL, SLOW, "min_share=500", "max_total=500", cwd=tmp_path
    )


def test_paths_stay_text(tmp_path):
    path = shutil.copy(AS_USUAL, tmp_path / 'it\'s "new"; $HOME \\n.txt')
    assert "passed" in run_installed(SCRIPT, USUAL, path, cwd=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([USUAL], 2, "usage:"),
        ([USUAL, AS_USUAL, "max_totl=1"], 2, "usage:"),
        ([USUAL, AS_USUAL, "max_total=lots"], 1, "a threshold is no number"),
        ([USUAL, "missing.txt"], 1, "profvtab: missing.txt: "),
        (["", AS_USUAL], 1, "profvtab: "),
    ],
)
def test_what_cannot_be_judged_fails(tmp_path, arguments, status, message):
    process = attempt_installed(SCRIPT, *arguments, cwd=tmp_path)
    assert process.returncode == status
    assert message in process.stderr


def test_a_missing_gate_fails(tmp_path):
    process = attempt_installed(SCRIPT, USUAL, AS_USUAL, cwd=tmp_path, PROFVTAB_GATE="missing.sql")
    assert process.returncode == 1
    assert "missing.sql" in process.stderr


def make_project(directory, *programs):
    """A repository with a commit for each version of profile.sh."""
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run_installed(*git, "init", "-q", directory, cwd=directory.parent)
    for program in programs:
        (directory / "profile.sh").write_text(f"#!/bin/sh\n{program}\n")
        (directory / "profile.sh").chmod(0o755)
        run_installed(*git, "add", ".", cwd=directory)
        run_installed(*git, "commit", "-qm", "Change the program", cwd=directory)


@pytest.mark.parametrize(
    ("program", "status", "message"),
    [
        (f"cat '{AS_USUAL}' # only a comment is new", 0, "passed"),
        (f"cat '{SLOW}'", 1, "stop-word?"),
        ("true", 2, "profvtab: "),
    ],
    ids=["same", "slower", "no profile"],
)
def test_the_workflow(tmp_path, program, status, message):
    need("git")
    yaml = pytest.importorskip("yaml")
    make_project(tmp_path / "project", f"cat '{AS_USUAL}'", program)
    # This stands for the step that clones and builds profvtab.
    (tmp_path / "profvtab").mkdir()
    (tmp_path / "profvtab" / "build").symlink_to(BUILD)
    summary = tmp_path / "summary.md"

    workflow = yaml.safe_load((EXAMPLES / "ci" / "performance.yml").read_text())
    steps = {step.get("name"): step.get("run") for step in workflow["jobs"]["gate"]["steps"]}
    runner = {"cwd": tmp_path / "project", "RUNNER_TEMP": str(tmp_path), "LD_LIBRARY_PATH": ""}
    run_installed("bash", "-ec", steps["Profile both sides"], **runner)
    process = attempt_installed(
        "bash", "-ec", steps["Compare them"], GITHUB_STEP_SUMMARY=str(summary), **runner
    )
    assert process.returncode == status, process.stderr
    assert message in process.stdout + process.stderr
    assert summary.read_text() == process.stdout
