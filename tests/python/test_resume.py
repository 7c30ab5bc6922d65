"""Interrupted runs, damaged folders, and what barq may write or remove."""

import random
import resource
import shutil
import signal
import time

import pytest
from studies import assert_same_files, checkpoints, contents, make_scenario, sets, start, summary, wait_until

LONG = sets("training.updates=2000", "training.validate_every=60", "training.checkpoint_every=70")


def wait_for_training(process):
    while not (line := process.stderr.readline()).startswith("training"):
        assert line


@pytest.fixture(scope="module")
def scenario(tmp_path_factory, write_bars):
    return make_scenario(tmp_path_factory.mktemp("resume"), write_bars)


@pytest.fixture(scope="module")
def whole(barq, scenario):
    barq("run", scenario, "--out", scenario.parent / "whole", *LONG)
    return scenario.parent / "whole"


@pytest.fixture(scope="module")
def stopped(barq_path, scenario):
    """A run that was interrupted after its first checkpoints. Tests work on copies."""
    out = scenario.parent / "stopped"
    process = start(barq_path, "run", scenario, "--out", out, *LONG)
    wait_until(lambda: len(checkpoints(out)) == 2, process)
    process.send_signal(signal.SIGINT)
    assert "--resume" in process.communicate()[1]
    assert process.returncode == 130
    assert not (out / "summary.json").exists()
    return out


@pytest.fixture
def out(stopped, tmp_path):
    return shutil.copytree(stopped, tmp_path / "out")


def test_a_resumed_run_ends_with_the_same_bytes(barq, scenario, whole, out):
    first = barq("run", scenario, "--out", out, "--resume", *LONG)
    assert_same_files(out, whole)
    assert barq("run", scenario, "--out", out, "--resume", *LONG).stdout == first.stdout
    assert_same_files(out, whole)


def test_sigterm_saves_the_work_between_checkpoints(barq_path, scenario, tmp_path):
    endless = sets("training.updates=100000000", "training.checkpoint_every=0")
    process = start(barq_path, "run", scenario, "--out", tmp_path, *endless)
    wait_for_training(process)
    assert checkpoints(tmp_path) == []
    process.terminate()
    process.communicate()
    assert process.returncode == 130
    assert len(checkpoints(tmp_path)) == 2


def test_a_changed_scenario_or_history_is_named(barq, scenario, stopped, out, tmp_path, write_bars):
    def refusal(*options):
        return barq("run", scenario, "--out", out, "--resume", *LONG, *options, status=2).stderr

    assert "agent.gamma was 0.9 and is now 0.5" in refusal(*sets("agent.gamma=0.5"))
    assert "values differ" in refusal("--data", write_bars(tmp_path / "other.csv", 1500, seed=2))
    assert "now has 1501 bars" in refusal("--data", write_bars(tmp_path / "longer.csv", 1501))
    assert_same_files(out, stopped)


def test_a_damaged_checkpoint_is_refused_and_can_be_given_up(barq, scenario, whole, out):
    damaged = checkpoints(out)[0]
    content = bytearray(damaged.read_bytes())
    content[-100] ^= 1
    damaged.write_bytes(content)
    assert f"Delete {damaged}" in barq("run", scenario, "--out", out, "--resume", *LONG, status=2).stderr
    damaged.unlink()
    barq("run", scenario, "--out", out, "--resume", *LONG)
    assert_same_files(out, whole)


def test_a_checkpoint_of_another_run_is_refused(barq, barq_path, scenario, out, tmp_path):
    other = tmp_path / "other"
    process = start(barq_path, "run", scenario, "--out", other, *LONG, *sets("agent.gamma=0.5"))
    wait_until(lambda: len(checkpoints(other)) == 2, process)
    process.kill()
    process.communicate()
    shutil.copy(checkpoints(other)[0], checkpoints(out)[0])
    assert "another run" in barq("run", scenario, "--out", out, "--resume", *LONG, status=2).stderr


def test_a_full_disk_damages_nothing(barq, barq_path, scenario, whole, tmp_path):
    # Room runs out only once training is under way, since a driver needs some to build kernels.
    command = ("run", scenario, "--out", tmp_path, "--resume", *LONG)
    process = start(barq_path, *command)
    wait_until(lambda: len(checkpoints(tmp_path)) == 2, process)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (5000, 5000))
    assert "File too large" in process.communicate()[1]
    assert process.returncode == 1
    assert len(checkpoints(tmp_path)) == 2

    process = start(barq_path, *command)
    wait_for_training(process)
    (tmp_path / "barq-state" / "report.html.tmp").symlink_to("/dev/full")
    assert "No space left" in process.communicate()[1]
    assert process.returncode == 1
    assert contents(tmp_path)["model.safetensors"] == contents(whole)["model.safetensors"]
    assert not (tmp_path / "report.html").exists()

    barq(*command)
    assert_same_files(tmp_path, whole)


@pytest.mark.slow
def test_fifty_kills_lose_nothing(barq, barq_path, tmp_path, write_bars):
    search = "tune: {method: halving, factor: 2, space: {agent.gamma: [0, 0.5, 0.9, 0.95]}}"
    scenario = make_scenario(tmp_path, write_bars, search)
    command = ("tune", scenario, "--resume", "--refit", *sets("training.checkpoint_every=7"), "--out")
    barq(*command, tmp_path / "whole")
    began = time.monotonic()
    barq(*command, tmp_path / "timed")
    span = time.monotonic() - began
    expected = contents(tmp_path / "whole")

    chance, out, kills = random.Random(1), tmp_path / "out", 0
    while kills < 50:
        process = start(barq_path, *command, out)
        time.sleep(chance.uniform(0.1, 0.7) * span)
        process.kill()
        message = process.communicate()[1]
        assert process.returncode in (0, -signal.SIGKILL), message
        for name, content in contents(out).items():
            # scenario.yaml gains the winner's values at the end.
            assert name.startswith(("barq-state", "scenario.yaml")) or content == expected[name]
        if process.returncode == 0:
            assert_same_files(out, tmp_path / "whole")
            shutil.rmtree(out)
        else:
            kills += 1
    barq(*command, out)
    assert_same_files(out, tmp_path / "whole")


def test_two_processes_cannot_write_one_folder(barq, barq_path, scenario, tmp_path):
    process = start(barq_path, "run", scenario, "--out", tmp_path, *sets("training.updates=100000000"))
    try:
        wait_until((tmp_path / "scenario.yaml").exists, process)
        for flags in (["--resume"], ["--force"], []):
            assert "locked" in barq("run", scenario, "--out", tmp_path, *flags, status=2).stderr
    finally:
        process.kill()
        process.communicate()


def test_force_removes_only_what_barq_wrote(barq, scenario, whole, tmp_path):
    out = shutil.copytree(whole, tmp_path / "out")
    own = {"notes.txt": b"mine", "old.safetensors": b"mine too", "barq-state/readme": b"and this"}
    for name, content in own.items():
        (out / name).write_bytes(content)
    assert "not empty" in barq("run", scenario, "--out", out, status=2).stderr
    (tmp_path / "actions.csv").write_text("time,action\n2020-01-06T00:00:00,flat\n")
    barq("replay", scenario, "--actions", tmp_path / "actions.csv", "--out", out, "--force")
    assert own.items() <= contents(out).items()
    assert not (out / "model.safetensors").exists()
    assert summary(out)["command"] == "replay"

    (out / "training.csv").write_text("my own table")
    before = contents(out)
    assert "training.csv" in barq("run", scenario, "--out", out, "--force", status=2).stderr
    assert contents(out) == before
