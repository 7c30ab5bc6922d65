"""Run folders that earlier releases left. Every later one must go on with them, so a fixture is never made again.

`stopped` is the run of scenario.yaml, interrupted between updates 100 and 1000. The other files are from its unbroken
run, and `prediction.json` is what `barq predict --json` gave on bars.csv. Format 2 has a forecast, and in `pooled` and
`apart` models of the two symbols in `pair`.
"""

import json
import shutil

import pytest
import yaml
from studies import rows


@pytest.fixture(scope="module")
def fixtures(source_dir):
    return source_dir / "tests" / "fixtures"


@pytest.fixture(params=["format-1", "format-2"])
def kept(fixtures, request):
    return fixtures / request.param


def assert_same_prediction(found, expected):
    assert (found["time"], found["action"]) == (expected["time"], expected["action"])
    for action, outlook in expected["actions"].items():
        assert found["actions"][action]["probabilities"] == pytest.approx(outlook["probabilities"], abs=1e-4)


def test_its_model_predicts_as_it_did(barq, kept):
    found = json.loads(barq("predict", kept, "--data", kept / "bars.csv", "--json").stdout)
    assert_same_prediction(found, json.loads((kept / "prediction.json").read_text()))


@pytest.mark.parametrize("name", ["pooled", "apart"])
def test_a_baskets_model_predicts_as_it_did(barq, fixtures, name):
    run = fixtures / "format-2" / name
    found = json.loads(barq("predict", run, "--data", run.parent / "pair", "--json").stdout)
    expected = json.loads((run / "prediction.json").read_text())
    for symbol in "AB":
        assert_same_prediction(found["symbols"][symbol], expected["symbols"][symbol])


def flattened(mapping, path=""):
    for key, value in mapping.items():
        if isinstance(value, dict) and value:
            yield from flattened(value, f"{path}{key}.")
        else:
            yield path + key, value


def test_a_stored_scenario_takes_the_defaults_of_its_format(barq, fixtures, tmp_path):
    """format-1-defaults.yaml is what barq 0.1 made of a scenario that names only its data."""
    shutil.copy(fixtures / "format-1" / "model.safetensors", tmp_path)
    (tmp_path / "scenario.yaml").write_text("data: {synthetic: {kind: toll}}\n")
    found = dict(flattened(yaml.safe_load(barq("check", tmp_path / "scenario.yaml").stdout)))
    expected = dict(flattened(yaml.safe_load((fixtures / "format-1-defaults.yaml").read_text())))
    assert found["format"] == 1
    assert {key: found[key] for key in expected} == expected
    assert yaml.safe_load(barq("check", "demo").stdout)["format"] > 1


def test_its_checkpoint_resumes(barq, kept, tmp_path):
    out = shutil.copytree(kept / "stopped", tmp_path / "out")
    done = barq("run", kept / "scenario.yaml", "--out", out, "--resume")
    first_progress = next(line for line in done.stderr.splitlines() if line.startswith("training"))
    assert int(first_progress.split()[1].rstrip("%")) >= 10
    found, expected = rows(out / "training.csv"), rows(kept / "training.csv")
    assert found[0] == expected[0]
    # Another device rounds differently, and the runs drift apart.
    assert [float(row["loss"]) for row in found] == pytest.approx([float(row["loss"]) for row in expected], rel=0.15)
