import json

import pytest
import safetensors


@pytest.mark.parametrize("forecast", ["false", "true"])
def test_a_model_opens_with_safetensors(barq, tmp_path, forecast):
    scenario = tmp_path / "scenario.yaml"
    scenario.write_text(
        "seeds: 2\ndata: {synthetic: {kind: toll, bars: 1000}}\nfeatures: {window: 4}\n"
        "network: {encoder: mlp, hidden: [8], width: 8, head_width: 8}\ntraining: {updates: 5}\n"
    )
    barq("run", scenario, "--out", tmp_path / "run", "--quiet", "--set", f"agent.forecast={forecast}")
    with safetensors.safe_open(tmp_path / "run" / "model.safetensors", "numpy") as model:
        metadata = model.metadata()
        weight = model.get_tensor("head.output.weight")
        features = model.get_tensor("scaler.centre").size
    settings = json.loads(metadata["settings"])
    assert metadata["format"] == ("2" if forecast == "true" else "1")
    assert settings["forecast" if forecast == "true" else "network"]["features"] == features
    assert weight.dtype == "float32"
    assert weight.shape == (2, 8, 3 * settings["support"]["atoms"])
    assert (weight[0] != weight[1]).any()
