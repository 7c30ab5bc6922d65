"""Fixtures shared by the Python tests. They drive the program that $BARQ names, else build/barq."""

import fcntl
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from studies import FORECASTING, write_echo

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session", autouse=True)
def session_state(tmp_path_factory):
    """Keeps the looks of shared fixtures out of the user's record."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def own_state(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def source_dir():
    return ROOT


@pytest.fixture(scope="session")
def barq_path():
    path = Path(os.environ.get("BARQ", ROOT / "build" / "barq")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} does not exist: build barq, or name the program in $BARQ")
    return path


@pytest.fixture(scope="session")
def barq(barq_path):
    """barq("data", file, "--json") runs the program, checks its exit status and gives the CompletedProcess.

    It remembers no earlier look, unless calls share a `state` folder.
    """

    def run(*arguments, status=0, state=None, env=None, **options):
        command = [barq_path, *map(str, arguments)]
        with tempfile.TemporaryDirectory() as fresh:
            env = {**(os.environ if env is None else env), "XDG_STATE_HOME": str(state or fresh)}
            done = subprocess.run(command, capture_output=True, text=True, check=False, env=env, **options)
        assert done.returncode == status, f"barq {' '.join(command[1:])} gave {done.returncode}:\n{done.stderr}"
        return done

    return run


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """made_once(name, make) gives a folder that make(folder) has filled, once for all of pytest-xdist's workers."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def get(name, make):
        folder, finished = shared / name, shared / f"{name}.made"
        with open(shared / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not finished.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                finished.touch()
        return folder

    return get


@pytest.fixture(scope="session")
def site(made_once):
    """The folder that holds the Python package: $BARQ_PYTHON_SITE, else a new one, with the module added to build/."""

    def install(folder):
        build = ROOT / "build"
        for arguments in (
            ["-S", ROOT, "-B", build, "-DBARQ_BUILD_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}"],
            ["--build", build, "--target", "_core", "--parallel", "2"],
            ["--install", build, "--component", "python", "--prefix", folder],
        ):
            done = subprocess.run(["cmake", *arguments], capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stdout + done.stderr

    return os.environ.get("BARQ_PYTHON_SITE") or str(made_once("site", install))


@pytest.fixture(scope="session")
def module(site):
    sys.path.insert(0, site)
    return importlib.import_module("barq")


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("no chromium: install Debian's package")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="session")
def real_data():
    """The folder of real bar files, which are not in the repository. Skips the test when it is absent."""
    folder = Path(os.environ.get("BARQ_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real bars: set $BARQ_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def write_bars():
    """write_bars(path, count) writes a seeded random walk as a CSV file of bars and gives the path."""

    def write(path, count, seed=1, minutes=60):
        random = np.random.default_rng(seed)
        close = 1.2 * np.exp(np.cumsum(random.normal(0, 6e-4, count)))
        opening = np.r_[1.2, close[:-1]] + random.normal(0, 5e-5, count)
        high = np.maximum(opening, close) + random.exponential(3e-4, count)
        low = np.minimum(opening, close) - random.exponential(3e-4, count)
        time = np.datetime64("2020-01-06T00:00:00") + np.arange(count) * np.timedelta64(minutes, "m")
        columns = (time.astype(str), opening, high, low, close, random.integers(100, 2000, count))
        rows = zip(*(column.tolist() for column in columns), strict=True)
        lines = ("{},{:.5f},{:.5f},{:.5f},{:.5f},{}\n".format(*row) for row in rows)
        path.write_text("time,open,high,low,close,volume\n" + "".join(lines))
        return path

    return write


@pytest.fixture
def echo(made_once, barq):
    """A folder with bars.csv, tiny.yaml and run/, whose encoder has won."""

    def train(folder):
        write_echo(folder / "bars.csv")
        (folder / "tiny.yaml").write_text(FORECASTING.replace("updates: 120", "updates: 1200"))
        barq("run", folder / "tiny.yaml", "--out", folder / "run")

    return made_once("forecast-echo", train)
