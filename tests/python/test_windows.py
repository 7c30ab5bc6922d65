"""barq.exe from the zip that $BARQ_WINDOWS_ZIP names, under Wine. Wine passes OpenCL on to this system's driver."""

import bz2
import gzip
import json
import lzma
import os
import signal
import subprocess
import zipfile

import onnx
import pytest
from studies import assert_same_files, checkpoints, make_scenario, sets, start, summary, train_restless, wait_until
from terminal import Terminal, compile_expert, read_rates

pytestmark = pytest.mark.skipif("BARQ_WINDOWS_ZIP" not in os.environ, reason="set $BARQ_WINDOWS_ZIP: see .ci/run")
FOREIGN = "Котировки 行情 é"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    home = tmp_path_factory.mktemp("wine")
    zipfile.ZipFile(os.environ["BARQ_WINDOWS_ZIP"]).extractall(home / FOREIGN)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINEPREFIX", str(home / "prefix"))
        patch.setenv("WINEDEBUG", "-all")
        patch.setenv("WINEDLLOVERRIDES", "mscoree,mshtml=")
        patch.setenv("LC_ALL", "C.UTF-8")
        # Wine's own processes would otherwise start for each command, and hold its pipes.
        (home / "prefix").mkdir()
        subprocess.run(["wineserver", "--persistent=60"], check=True)
        subprocess.run(["wineboot", "--init"], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        yield ["wine", *(home / FOREIGN).glob("*/barq.exe")]
        subprocess.run(["wineserver", "--kill"], check=False)


@pytest.fixture
def exe(program):
    def run(*arguments, status=0):
        done = subprocess.run([*program, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def folder(tmp_path, write_bars, monkeypatch):
    """The working directory, which holds tiny.yaml and bars.csv under a name in other scripts."""
    (tmp_path / FOREIGN).mkdir()
    monkeypatch.chdir(tmp_path / FOREIGN)
    return make_scenario(tmp_path / FOREIGN, write_bars, bars=2000).parent


def test_the_demo_finds_its_edge(exe, folder):
    assert FOREIGN in exe("run", "demo", "--out", FOREIGN).stdout
    assert summary(folder / FOREIGN)["verdict"]["label"] == "edge"


def test_a_linux_runs_model_decides_the_same_and_exports(exe, barq, folder):
    train_restless(barq, "tiny.yaml", folder / "linux", "agent.forecast=true")
    first = summary(folder / "linux")["split"]["test"]["first"]
    exe("evaluate", "linux", "--data", f"..\\{FOREIGN}\\bars.csv", "--from", first, "--out", "windows")
    assert summary(folder / "windows")["test"]["trades"] > 5
    assert (folder / "windows/decisions.csv").read_bytes() == (folder / "linux/decisions.csv").read_bytes()

    exe("export", "linux", "--onnx", f"{FOREIGN}.onnx")
    barq("export", "linux", "--onnx", "linux.onnx")
    assert onnx.load(folder / f"{FOREIGN}.onnx").graph == onnx.load(folder / "linux.onnx").graph

    exe("export", "linux", "--mql5", f"{FOREIGN}\\expert\\")
    barq("export", "linux", "--mql5", "expert")
    assert (folder / FOREIGN / "expert/expert.mq5").read_bytes() == (folder / "expert/expert.mq5").read_bytes()
    compile_expert(folder / FOREIGN / "expert")
    assert Terminal(folder / FOREIGN / "expert", read_rates(folder / "bars.csv")).attach()


def test_a_basket_is_searched_from_a_pattern_and_replaces_its_folder(exe, folder, write_bars):
    for seed, name in enumerate(["EURUSD", FOREIGN]):
        write_bars(folder / f"{name}_H1.csv", 1500, seed)
    command = ["tune", "tiny.yaml", "--data", "*_H1.csv", *sets("tune.space={agent.gamma: [0.5, 0.9]}"), "--out", "run"]
    exe(*command)
    exe(*command, "--force", "--refit")
    assert set(summary(folder / "run")["symbols"]) == {"EURUSD_H1", f"{FOREIGN}_H1"}
    assert (folder / "run/refit/model.safetensors").is_file()


def test_an_input_is_not_overwritten_under_another_spelling(exe, folder):
    assert "being read" in exe("data", "bars.csv", "--write", ".\\BARS.CSV", "--force", status=2).stderr


def test_an_archive_keeps_its_names(exe, barq, folder):
    with zipfile.ZipFile(folder / f"{FOREIGN}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("EURUSD", FOREIGN):
            archive.write(folder / "bars.csv", f"{name}.csv")
    found, wanted = (json.loads(run("data", f"{FOREIGN}.zip", "--json").stdout) for run in (exe, barq))
    assert FOREIGN in wanted["symbols"]
    assert found == wanted


def test_an_interrupted_run_resumes_to_the_same_bytes(exe, program, folder):
    command = ["run", "tiny.yaml", *sets("training={updates: 6000, checkpoint_every: 200, validate_every: 500}")]
    with start(*program, *command, "--out", "stopped") as process:
        wait_until(lambda: checkpoints(folder / "stopped"), process)
        process.send_signal(signal.SIGINT)
        assert "--resume" in process.communicate()[1]
    assert process.returncode == 130
    exe(*command, "--out", "stopped", "--resume")
    exe(*command, "--out", "unbroken")
    assert_same_files(folder / "stopped", folder / "unbroken")


def test_without_a_driver_only_training_fails(exe, folder, monkeypatch):
    monkeypatch.setenv("WINEDLLOVERRIDES", "opencl=")
    assert json.loads(exe("data", "bars.csv", "--json").stdout)["bars"] == 2000
    (folder / "signals.csv").write_text("time,action\n2020-01-07T00:00:00,buy\n")
    exe("replay", "tiny.yaml", "--actions", "signals.csv", "--out", "replayed")
    assert summary(folder / "replayed")["test"]["trades"] == 1
    assert "Install the graphics driver" in exe("run", "tiny.yaml", "--out", "run", status=1).stderr


@pytest.mark.parametrize(
    "pack",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("time,open,high,low,close", "时间,开盘,最高,最低,收盘").encode("gb18030"),
        lambda text: text.replace("time,open,high,low,close", "Дата,Откр.,Макс.,Мин.,Цена").encode("cp1251"),
        lambda text: gzip.compress(text.encode()),
        lambda text: bz2.compress(text.encode()),
        lambda text: lzma.compress(text.encode()),
    ],
    ids=["utf-16", "gb18030", "cp1251", "gzip", "bzip2", "xz"],
)
def test_encodings_archives_and_zones_read_as_on_linux(exe, barq, folder, pack):
    (folder / "packed").write_bytes(pack((folder / "bars.csv").read_text()))
    zones = sets("data.time_zone=Europe/Athens", "data.to_time_zone=America/New_York+7")
    exe("data", "packed", *zones, "--write", "windows.csv")
    barq("data", "bars.csv", *zones, "--write", "linux.csv")
    assert (folder / "windows.csv").read_bytes() == (folder / "linux.csv").read_bytes()
