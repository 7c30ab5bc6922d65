"""The command line's frame, the schema and the reference, `barq devices` and `barq bench`."""

import json
import os
import re
import shlex
import signal
import subprocess

import jsonschema
import pytest
import yaml

SMALL = ["--set", "training.batch=8", "--set", "network.width=8", "--set", "features.window=4"]


@pytest.fixture(scope="module")
def validator(barq):
    schema = json.loads(barq("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_each_commands_help_has_examples_made_of_its_own_options(barq):
    listing = barq("--help").stdout.split("Commands:")[1].split("\n\n")[0]
    commands = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
    assert set(commands) >= {"run", "tune", "evaluate", "predict", "export", "replay", "data", "init", "bench"}
    for command in commands:
        options, examples = re.split(r"\nExamples?:\n", barq(command, "--help").stdout)
        assert f"barq {command}" in examples
        for example in examples.splitlines():
            words = shlex.split(example.partition(f"barq {command}")[2].partition("|")[0])
            assert all(f"  {word} " in options for word in words if word.startswith("--")), example


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage"),
        (["rnu"], "Did you mean run?"),
        (["run", "demo"], "--out DIR is missing"),
        (["check"], "SCENARIO is missing"),
        (["check", "demo", "--sett", "a=1"], "Did you mean --set?"),
        (["check", "demo", "extra"], "too many"),
        (["check", "missing.yaml"], "missing.yaml"),
        (["bench", "--agents", "1,x"], "--agents"),
        (["bench", "--seconds", "soon"], "--seconds"),
        (["devices", "--device", "no such card"], "no such card"),
    ],
)
def test_bad_usage_gives_status_2_and_nothing_on_stdout(barq, arguments, message):
    done = barq(*arguments, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_result_that_cannot_be_written_is_a_failure(barq_path):
    with open("/dev/full", "w") as full:
        assert subprocess.run([barq_path, "--version"], stdout=full, stderr=subprocess.PIPE).returncode == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_status_130(barq_path, tmp_path, stop):
    os.mkfifo(tmp_path / "pipe.yaml")
    # Opening the pipe waits until barq has opened it, and so has set its handlers.
    with subprocess.Popen([barq_path, "check", tmp_path / "pipe.yaml"]) as process, open(tmp_path / "pipe.yaml", "w"):
        process.send_signal(stop)
        assert process.wait(timeout=30) == 130


def test_the_shipped_schema_and_reference_are_current(barq, source_dir):
    """BARQ_REWRITE=1 rewrites both."""
    schema, page = source_dir / "scenarios/scenario.schema.json", source_dir / "docs/scenarios.md"
    heading = "\n## Keys\n\n"
    wanted = {
        schema: barq("schema").stdout,
        page: page.read_text().split(heading)[0] + heading + barq("schema", "--markdown").stdout,
    }
    for path, text in wanted.items():
        if os.environ.get("BARQ_REWRITE"):
            path.write_text(text)
        assert path.read_text() == text, "run this test with BARQ_REWRITE=1"


def test_every_shipped_scenario_loads_and_fits_the_schema(barq, source_dir, validator):
    files = [*source_dir.glob("scenarios/*.yaml"), source_dir / "tests/scenarios/many_keys.yaml"]
    assert len(files) > 3
    for file in files:
        validator.validate(json.loads(json.dumps(yaml.safe_load(file.read_text()), default=str)))
        validator.validate(yaml.safe_load(barq("check", file).stdout))


@pytest.mark.parametrize(
    "fault",
    [
        {"agent": {"gama": 0.5}},
        {"agent": {"gamma": 2}},
        {"agent": {"vmin": "low"}},
        {"seeds": 1.5},
        {"features": {"set": ["rsi", "rsi"]}},
        {"market": {"size": {"lots": 1, "units": 1}}},
        {"network": {"encoder": "layers", "layers": [{"residual": [{"dense": 0}]}]}},
    ],
)
def test_the_schema_refuses_what_barq_refuses(barq, validator, tmp_path, fault):
    scenario = {"data": {"file": "bars.csv"}} | fault
    (tmp_path / "scenario.yaml").write_text(yaml.safe_dump(scenario))
    barq("check", tmp_path / "scenario.yaml", status=2)
    assert not validator.is_valid(scenario)


def test_devices_marks_one_default(barq):
    assert sum(device["default"] for device in json.loads(barq("devices", "--json").stdout)) == 1


def test_no_device_says_what_to_install(barq, tmp_path):
    if any(device["type"] == "gpu" for device in json.loads(barq("devices", "--json").stdout)):
        pytest.skip("barq finds an NVIDIA driver that is not registered")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OCL_ICD")}
    assert "pocl-opencl-icd" in barq("devices", status=1, env=environment | {"OCL_ICD_VENDORS": str(tmp_path)}).stderr


@pytest.mark.slow
def test_devices_check_passes_for_every_library(barq):
    checks = json.loads(barq("devices", "--check", "--json", "--device", "0").stdout)[0]["checks"]
    assert {check["name"].split()[0] for check in checks} == {"env", "nn", "agent"}
    assert all(check["error"] <= check["tolerance"] for check in checks)


def test_bench_reports_the_work_that_it_timed(barq):
    done = barq("bench", "--workload", "mlp", "--agents", "2", "--seconds", "0.05", "--profile", "--json", *SMALL)
    [result] = json.loads(done.stdout)["results"]
    assert result["agent_updates_per_second"] == pytest.approx(2 * result["updates"] / result["seconds"])
    assert len(result["profile"]) == result["launches"]
    assert result["device_bytes"] > 2 * 100_000


def test_bench_passes_over_a_population_that_does_not_fit(barq):
    done = barq("bench", "--workload", "mlp", "--agents", "4096", "--set", "network.hidden=[16384, 16384]")
    assert "4096  not run" in done.stdout


def test_a_build_helper_fills_the_drivers_cache_with_what_no_other_took(barq, tmp_path):
    for index, name in enumerate(["taken_before", "broken(", "left_over"]):
        (tmp_path / f"{index}.cl").write_text(f"kernel void {name}(global int* out) {{ *out = 1; }}")
    (tmp_path / "0.taken").mkdir()
    barq("--build-programs", "cpu", tmp_path, env={**os.environ, "POCL_CACHE_DIR": str(tmp_path / "cache")})
    cached = b"".join(path.read_bytes() for path in (tmp_path / "cache").rglob("program.bc"))
    assert b"left_over" in cached
    assert b"taken_before" not in cached
