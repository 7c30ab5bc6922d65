"""`barq export`: ONNX Runtime against barq's own fp32 results, and the files that go beside the model."""

import json
import re

import numpy as np
import onnx
import onnxruntime
import pytest
import safetensors
import yaml

EVERY_LAYER = [
    {"conv": {"width": 8, "kernel": 3, "dilation": 2}},
    "silu",
    {"residual": [{"dense": 8}, "layer_norm", "tanh", {"dropout": 0.2}]},
    "positions",
    {"attention": {"heads": 2}},
    {"max_pool": {"kernel": 3, "stride": 2}},
    "batch_norm",
    "leaky_relu",
    {"conv": {"width": 6, "kernel": 1, "stride": 2}},
    "gelu",
    {"average_pool": {"kernel": 2, "stride": 1}},
    "sigmoid",
]
EVERY_FEATURE = {
    "set": ["candle", "volume", "clock", "rsi", "cci", "atr", "macd"],
    "extra": ["mood"],
    "volatility_scaled": ["macd"],
}
POLICIES = {
    "attention": {"features": EVERY_FEATURE, "market": {"stop_loss": {"atr": 2}}},
    "post_norm": {"network": {"norm": "post", "causal": False, "key_size": 3}, "agent": {"dueling": True}},
    "mlp": {"network": {"encoder": "mlp", "hidden": [12, 9]}, "agent": {"algorithm": "quantile", "dueling": True}},
    "conv": {"network": {"encoder": "conv", "blocks": 3}, "agent": {"algorithm": "dqn"}},
    "resnet": {"network": {"encoder": "resnet", "dropout": 0.1}, "market": {"long_only": True}},
    "gru": {"network": {"encoder": "gru", "dropout": 0.1}},
    "layers": {"network": {"encoder": "layers", "layers": EVERY_LAYER}},
    "forecast": {"features": EVERY_FEATURE, "market": {"stop_loss": {"atr": 2}}, "agent": {"forecast": True}},
}


@pytest.fixture
def trained(made_once, barq, write_bars):
    """trained(name) gives a folder with bars.csv and run/. Its few updates are large, to move every weight."""

    def train(folder, name):
        lines = write_bars(folder / "bars.csv", 900).read_text().splitlines()
        moods = ["mood", *("" if row % 9 == 0 else f"{np.sin(row):.3f}" for row in range(1, len(lines)))]
        (folder / "bars.csv").write_text("".join(f"{line},{mood}\n" for line, mood in zip(lines, moods, strict=True)))
        scenario = {
            "data": {"file": "bars.csv"},
            "features": {"window": 14},
            "market": {"spread": 0.0001},
            "agent": {"forecast": False, "atoms": 11, "replay": {"capacity": 512, "warmup": 64}},
            "network": {"width": 8, "heads": 2, "head_width": 12},
            "training": {"updates": 8, "batch": 8, "envs": 4, "learning_rate": 0.02, "validate_every": 0},
        }
        scenario["training"]["schedule"] = {"kind": "constant", "warmup": 0}
        for section, keys in POLICIES[name].items():
            scenario[section] |= keys
        (folder / "scenario.yaml").write_text(yaml.safe_dump({"seeds": 2, **scenario}))
        barq("run", folder / "scenario.yaml", "--out", folder / "run")

    return lambda name: made_once(f"export-{name}", lambda folder: train(folder, name))


def exported(barq, folder, out, *options):
    barq("export", folder / "run", "--onnx", out / "policy.onnx", *options)
    return json.loads((out / "policy.vectors.json").read_text())


def run_onnx(out, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(out / "policy.onnx", options, providers=["CPUExecutionProvider"])
    values = session.run(None, {name: np.array(value, dtype=np.float32) for name, value in inputs.items()})
    return {port.name: value for port, value in zip(session.get_outputs(), values, strict=True)}


def check_examples(out, vectors):
    assert len(vectors["examples"]) == 3
    for example in vectors["examples"]:
        found, wanted = run_onnx(out, example["inputs"]), example["outputs"]
        np.testing.assert_allclose(found["probabilities"], wanted["probabilities"], rtol=0, atol=1e-4)
        np.testing.assert_allclose(found["scores"], wanted["scores"], rtol=1e-4, atol=1e-4)
        assert found["action"].tolist() == wanted["action"]
    first, second, _ = (np.array(example["outputs"]["probabilities"]) for example in vectors["examples"])
    assert np.abs(first - second).max() > 1e-3, "the outputs must depend on the inputs for this check to mean much"


@pytest.mark.parametrize("name", POLICIES)
def test_onnx_runtime_matches_barq(barq, trained, tmp_path, name):
    check_examples(tmp_path, exported(barq, trained(name), tmp_path))

    model = onnx.shape_inference.infer_shapes(onnx.load(tmp_path / "policy.onnx"), strict_mode=True, data_prop=True)
    onnx.checker.check_model(model, full_check=True)
    assert model.ir_version == 8
    assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 17)]
    ports = [*model.graph.input, *model.graph.output]
    assert all(port.type.tensor_type.elem_type == onnx.TensorProto.FLOAT and port.doc_string for port in ports)
    tensors = [*ports, *model.graph.value_info]
    assert all(size.dim_value > 0 for tensor in tensors for size in tensor.type.tensor_type.shape.dim)


def test_onnx_runtime_matches_a_forecast_whose_encoder_has_won(barq, echo, tmp_path):
    check_examples(tmp_path, exported(barq, echo, tmp_path, "--data", echo / "bars.csv"))
    assert any(each.name.startswith("forecast3.") for each in onnx.load(tmp_path / "policy.onnx").graph.initializer)


@pytest.mark.parametrize("choice", ["cvar", "probability", "mode"])
def test_each_choice_rule_acts_as_predict_does(barq, trained, tmp_path, choice):
    folder = trained("post_norm")
    options = ["--data", folder / "bars.csv", "--choice", choice, "--set", "agent.cvar_alpha=0.3"]
    vectors = exported(barq, folder, tmp_path, *options)
    check_examples(tmp_path, vectors)

    predicted = json.loads(barq("predict", folder / "run", "--position", "sell", "--json", *options).stdout)
    found = run_onnx(tmp_path, vectors["examples"][-1]["inputs"])
    names = ["buy", "sell", "flat"]
    assert (predicted["time"], predicted["action"]) == (vectors["examples"][-1]["time"], names[int(found["action"][0])])
    wanted = [[predicted["actions"][name]["probabilities"] for name in names]]
    np.testing.assert_allclose(found["probabilities"], wanted, rtol=0, atol=1e-4)


def test_a_long_only_policy_never_sells(barq, trained, tmp_path):
    inputs = exported(barq, trained("post_norm"), tmp_path, "--set", "market.long_only=true")["examples"][0]["inputs"]
    model = onnx.load(tmp_path / "policy.onnx")
    for tensor in model.graph.initializer:
        if tensor.name.endswith("head.output.bias"):
            tensor.float_data[2 * 11 - 1] += 100  # All of sell's mass goes to the highest atom.
    onnx.save(model, tmp_path / "policy.onnx")
    found = run_onnx(tmp_path, inputs)
    assert found["scores"].argmax() == 1
    assert found["action"][0] != 1


def port_of(guide, vectors):
    """The features of every bar, by evaluating the guide's own formulas."""
    times, *numbers = zip(*vectors["bars"], strict=True)
    columns = dict(zip(vectors["columns"][1:], np.array(numbers, dtype=float), strict=True))
    minutes = np.array(times, dtype="datetime64[m]").astype(int)

    def past(x, n):
        return np.stack([np.roll(x, k) for k in range(n)])

    terms = {
        **columns,
        **{"abs": np.abs, "max": np.maximum, "min": np.minimum, "ln": np.log, "sin": np.sin, "cos": np.cos},
        "pi": np.pi,
        "sqrt": np.sqrt,
        "minute": minutes % 1440,
        "weekday": (minutes // 1440 + 3) % 7,
        "column": columns.get,
        "earlier": np.roll,
        "mean": lambda x, n: past(x, n).mean(0),
        "deviation": lambda x, n: np.abs(past(x, n) - past(x, n).mean(0)).mean(0),
        "smooth": lambda x, a, n: np.average(past(x, n), 0, weights=(1 - a) ** np.arange(n)),
    }

    def evaluate(formula):
        return eval(re.sub(r"(\w+)\[(\d+)\]", r"earlier(\1, \2)", formula.split(", or ")[0]), terms)

    for name, arguments, formula in re.findall(r"^(\w+)(?:\((.+?)\))? = (.+)$", guide, re.MULTILINE):
        if name not in terms:
            terms[name] = evaluate(f"lambda {arguments}: {formula}" if arguments else formula)
    return np.stack([evaluate(formula) for formula in re.findall(r"^ +\d+  \w+ = (.+)$", guide, re.MULTILINE)], 1)


@pytest.mark.parametrize("name", ["attention", "forecast"])
def test_the_formulas_turn_the_worked_bars_into_the_worked_inputs(barq, trained, tmp_path, name):
    folder = trained(name)
    vectors = exported(barq, folder, tmp_path, "--data", folder / "bars.csv")
    guide = (tmp_path / "policy.features.md").read_text()
    assert "open_profit = clamp(gain / (2 * smooth(true_range, 1/14, 256)), -4, 4)" in guide
    features = port_of(guide, vectors)
    for example in vectors["examples"]:
        wanted = np.array(example["inputs"]["features"][0], dtype=float)
        assert np.isnan(wanted).any()
        np.testing.assert_allclose(features[: example["last_bar"] + 1][-14:], wanted, rtol=1e-5, atol=1e-6)
    check_examples(tmp_path, vectors)


def test_only_an_earlier_export_is_replaced(barq, trained, tmp_path):
    run = trained("mlp") / "run"
    notes = tmp_path / "policy.features.md"
    notes.write_text("My own notes")
    assert "--force" in barq("export", run, "--onnx", tmp_path / "policy.onnx", status=2).stderr
    assert (notes.read_text(), list(tmp_path.iterdir())) == ("My own notes", [notes])

    barq("export", run, "--onnx", tmp_path / "policy.onnx", "--force")
    first = (tmp_path / "policy.onnx").read_bytes()
    barq("export", run / "model.safetensors", "--onnx", tmp_path / "policy.onnx")
    assert (tmp_path / "policy.onnx").read_bytes() == first
    assert "folder that exists" in barq("export", run, "--onnx", tmp_path / "absent" / "policy.onnx", status=2).stderr


def test_the_model_opens_with_safetensors_and_holds_the_exported_weights(barq, trained, tmp_path):
    folder = trained("resnet")
    exported(barq, folder, tmp_path)
    stored = {
        each.name: onnx.numpy_helper.to_array(each) for each in onnx.load(tmp_path / "policy.onnx").graph.initializer
    }
    with safetensors.safe_open(folder / "run" / "model.safetensors", framework="numpy") as model:
        assert model.metadata()["format"] == "1"
        weights = model.get_tensor("encoder.stem.weight")
    assert weights.dtype == np.float32
    assert np.array_equal(weights, [stored["seed0.encoder.stem.weight"], stored["seed1.encoder.stem.weight"]])
