"""Lists of layers, pretraining and `barq sample`, as a user meets them."""

import json

import pytest

LAYERS = """
    - conv: {width: 8, kernel: 3, stride: 2, dilation: 2}
    - batch_norm
    - silu
    - residual: [dense: 8, dropout: 0.1, residual: [layer_norm]]
    - positions
    - attention: {heads: 2}
    - max_pool: {kernel: 2, stride: 1}
    - average_pool
"""


@pytest.fixture
def scenario(tmp_path, write_bars):
    write_bars(tmp_path / "bars.csv", 1500)
    path = tmp_path / "scenario.yaml"
    path.write_text(
        "seeds: 1\ndata: {file: bars.csv}\nfeatures: {window: 8}\n"
        f"training: {{updates: 20, pretrain: {{updates: 10}}}}\nnetwork:\n  layers:{LAYERS}"
    )
    return path


def test_a_list_of_layers_survives_being_resolved(barq, scenario, tmp_path):
    resolved = tmp_path / "resolved.yaml"
    resolved.write_text(barq("check", scenario).stdout)
    for part in ("encoder: layers", "dilation: 2", "dropout: 0.1", "heads: 2", "silu", "average_pool"):
        assert part in resolved.read_text()
    assert barq("check", resolved).stdout == resolved.read_text()


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ("[rleu]", "relu"),
        ("[conv: {width: 8}]", "network.layers[0].conv.kernel is missing"),
        ("[relu, max_pool: 9]", "network.layers[1] pools 9 steps"),
        ("[residual: [dense: 3]]", "must keep the shape"),
    ],
)
def test_a_wrong_layer_is_named(barq, scenario, layers, message):
    assert message in barq("check", scenario, "--set", f"network.layers={layers}", status=2).stderr


def test_samples_read_back_and_repeat(barq, scenario, tmp_path):
    options = ("--bars", 50, "--temperature", 1.2, "--top-k", 30, "--top-p", 0.95)
    assert "next-token loss" in barq("sample", scenario, "--out", tmp_path / "s.csv", "--paths", 2, *options).stdout
    first = tmp_path / "s-1.csv"
    text = first.read_text()
    assert all(len(line.split(",")[4].partition(".")[2]) <= 5 for line in text.splitlines())
    assert text != (tmp_path / "s-2.csv").read_text()
    assert json.loads(barq("data", first, "--json").stdout)["bars"] == len(text.splitlines()) - 1 > 50

    assert "--force" in barq("sample", scenario, "--out", first, status=2).stderr
    assert "own bars" in barq("sample", scenario, "--out", tmp_path / "bars.csv", "--force", status=2).stderr
    barq("sample", scenario, "--out", first, "--force", *options)
    assert first.read_text() == text


def test_pretraining_changes_where_a_run_starts(barq, scenario, tmp_path):
    safetensors = pytest.importorskip("safetensors.numpy")

    def weights(name, *options):
        barq("run", scenario, "--out", tmp_path / name, *options)
        return {
            key: value.tobytes() for key, value in safetensors.load_file(tmp_path / name / "model.safetensors").items()
        }

    pretrained = weights("first")
    assert pretrained == weights("again")
    assert pretrained != weights("plain", "--set", "training.pretrain.updates=0")
