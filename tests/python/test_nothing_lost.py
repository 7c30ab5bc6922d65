"""No command destroys an input, an edit or a whole file."""

import os
import resource
import shutil
import subprocess

import pytest
from studies import contents, make_scenario, sets


@pytest.fixture(scope="module")
def scenario(tmp_path_factory, write_bars):
    return make_scenario(tmp_path_factory.mktemp("lost"), write_bars)


@pytest.fixture(scope="module")
def finished(barq, scenario):
    barq("run", scenario, "--out", scenario.parent / "run")
    return scenario.parent / "run"


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def limited(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


@pytest.mark.parametrize("option", ["--write", "--features"])
def test_a_full_disk_leaves_the_old_file_whole(barq, write_bars, tmp_path, option):
    bars = write_bars(tmp_path / "bars.csv", 500)
    (tmp_path / "old.csv").write_text("old")
    (tmp_path / "old.csv.tmp").write_text("mine")
    before = contents(tmp_path)
    barq("data", bars, option, tmp_path / "old.csv", "--force", status=1, **limited(resource.RLIMIT_FSIZE, 5000))
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_an_old_sample_whole(barq, scenario, tmp_path):
    command = ("sample", scenario, "--out", tmp_path / "old.csv", "--force", *sets("training.pretrain.updates=2"))
    barq(*command, "--bars", 5)
    before = contents(tmp_path)
    (tmp_path / "old.csv.tmp").symlink_to("/dev/full")
    assert "No space" in barq(*command, "--bars", 9, status=1).stderr
    assert contents(tmp_path) == before


def test_links_and_pipes_are_written_through(barq, write_bars, tmp_path):
    bars = write_bars(tmp_path / "bars.csv", 50)
    (tmp_path / "real.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("real.csv")
    barq("data", bars, "--write", tmp_path / "link.csv", "--force")
    assert (tmp_path / "link.csv").is_symlink()
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == 0o600
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    barq("data", bars, "--write", tmp_path / "pipe")
    assert os.read(reader, 1 << 16) == (tmp_path / "real.csv").read_bytes()
    os.close(reader)


def test_no_output_replaces_an_input_or_another_output(barq, scenario, run, write_bars, tmp_path):
    bars = write_bars(tmp_path / "bars.csv", 200)
    (tmp_path / "link.csv").symlink_to(bars)
    before = contents(tmp_path)
    for command in (
        ("export", run, "--onnx", run / "model.safetensors"),
        ("export", run, "--onnx", tmp_path / "link.csv", "--data", bars),
        ("sample", scenario, "--out", scenario),
        ("sample", scenario, "--out", bars, "--data", bars),
        ("data", bars, "--write", tmp_path / "x.csv", "--features", tmp_path / "run" / ".." / "x.csv"),
    ):
        assert "--force" not in barq(*command, "--force", status=2).stderr
    assert contents(tmp_path) == before


def test_predict_takes_the_words_of_a_decision_file(barq, scenario, finished):
    command = ("predict", finished, "--data", scenario.parent / "bars.csv", "--json", "--position")
    assert barq(*command, "short").stdout == barq(*command, "-1").stdout == barq(*command, "sell").stdout
    assert "long" in barq(*command, "2", status=2).stderr


def test_an_edited_export_is_kept(barq, run, tmp_path):
    command = ("export", run, "--onnx", tmp_path / "policy.onnx")
    barq(*command)
    notes = tmp_path / "policy.features.md"
    edited = notes.read_text() + "My notes\n"
    notes.write_text(edited)
    assert "policy.features.kept-1.md" in barq(*command).stderr
    assert (tmp_path / "policy.features.kept-1.md").read_text() == edited
    assert "edits_kept" not in barq(*command, "--choice", "cvar").stderr


@pytest.mark.parametrize("name", ["trades.csv", "scenario.yaml", "model.safetensors"])
def test_an_edited_or_cut_result_is_named_and_left(barq, scenario, run, name):
    (run / name).write_bytes((run / name).read_bytes()[:-5])
    before = contents(run)
    for flag in ("--force", "--resume"):
        assert name in barq("run", scenario, "--out", run, flag, status=2).stderr
    assert contents(run) == before


def test_a_finished_run_without_its_report_says_so(barq, scenario, run):
    (run / "report.html").unlink()
    assert "report.html is missing" in barq("run", scenario, "--out", run, "--resume", status=2).stderr


def test_a_folder_without_checksums_loses_nothing_either(barq, scenario, run):
    (run / "barq-state" / "checksums.txt").unlink()
    (run / "trades.csv").write_text("my edits")
    (run / "model.safetensors").write_bytes((run / "model.safetensors").read_bytes()[:-5])
    assert "model.safetensors" in barq("run", scenario, "--out", run, "--resume", status=2).stderr
    barq("run", scenario, "--out", run, "--force")
    assert (run / "barq-state" / "replaced" / "trades.csv").read_text() == "my edits"


def test_an_unclosed_quote_is_refused_with_its_line(barq, tmp_path):
    for quote, encoding in (('"', "utf-8"), ("'", "utf-8"), ('"', "utf-16"), ('"', "utf-16-be")):
        text = f"# it's mine\ndata:\n  file: {quote}bars.csv\nmarket:\n  spread: 0.1\n"
        (tmp_path / "s.yaml").write_text(text, encoding=encoding)
        assert "line 3: a quote" in barq("check", tmp_path / "s.yaml", status=2).stderr


def test_a_column_name_never_becomes_a_formula(barq, write_bars, tmp_path):
    header, *lines = write_bars(tmp_path / "bars.csv", 50).read_text().splitlines()
    (tmp_path / "bars.csv").write_text(f"{header},=1+1\n" + "".join(f"{line},7\n" for line in lines))
    extra = sets("features.extra=['=1+1']")
    barq("data", tmp_path / "bars.csv", *extra, "--write", tmp_path / "a.csv", "--features", tmp_path / "b.csv")
    for name in ("a.csv", "b.csv"):
        assert (tmp_path / name).read_text().splitlines()[0].split(",")[-1].strip('"') == "'=1+1"
    barq("data", tmp_path / "a.csv", *extra)


def test_a_limit_on_address_space_is_heeded(barq, scenario, tmp_path):
    settings = sets("agent.replay.capacity=100000000", "training.updates=100000000", "seeds=4")
    done = barq("run", scenario, "--out", tmp_path, *settings, status=2, **limited(resource.RLIMIT_AS, 4_096_000_000))
    assert "agent.replay.capacity" in done.stderr


def test_a_full_log_does_not_stop_training(barq_path, scenario, tmp_path):
    with open("/dev/full", "w") as full:
        subprocess.run([barq_path, "run", scenario, "--out", tmp_path], stdout=subprocess.PIPE, stderr=full, check=True)
    assert (tmp_path / "summary.json").exists()
