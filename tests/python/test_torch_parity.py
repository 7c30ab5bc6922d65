"""From the same weights and batches, barq and PyTorch give the same losses, gradients and weights after ten updates."""

import json
import subprocess

import pytest

torch = pytest.importorskip("torch")
F = torch.nn.functional

WINDOW, BATCH, TOLERANCE = 12, 9, 1e-4
ACTIVATIONS = {"gelu": lambda x: F.gelu(x, approximate="tanh"), "silu": F.silu}


def dense(p, name, x):
    return x @ p[f"{name}.weight"] + p[f"{name}.bias"]


def layer_norm(p, name, x):
    return F.layer_norm(x, x.shape[-1:], p[f"{name}.gain"], p[f"{name}.bias"])


def conv(p, name, x, kernel, stride=1):
    """x is [rows][channels][steps]. The last output ends at the last step."""
    weight = p[f"{name}.weight"].unflatten(0, (kernel, -1)).permute(2, 1, 0)
    return F.conv1d(F.pad(x, (kernel - 1 - (x.shape[-1] - 1) % stride, 0)), weight, p[f"{name}.bias"], stride)


def batch_norm(p, name, x, training):
    return F.batch_norm(x, *(p[f"{name}.{part}"] for part in ("mean", "variance", "gain", "bias")), training)


def attention(p, x, training, network):
    def mix(block, x):
        parts = (dense(p, f"{block}.query", x), *dense(p, f"{block}.key_value", x).chunk(2, -1))
        heads = (part.unflatten(-1, (network["heads"], -1)).transpose(1, 2) for part in parts)
        mixed = F.scaled_dot_product_attention(*heads, is_causal=network.get("causal", True))
        return dense(p, f"{block}.output", mixed.transpose(1, 2).flatten(2))

    def feed_forward(block, x):
        return dense(p, f"{block}.down", ACTIVATIONS[network.get("activation", "gelu")](dense(p, f"{block}.up", x)))

    post = network.get("norm") == "post"
    x = dense(p, "encoder.embed", x) + p["encoder.positions"]
    for block in (f"encoder.block{index}" for index in range(network["blocks"])):
        for norm, branch in ((f"{block}.norm1", mix), (f"{block}.norm2", feed_forward)):
            x = layer_norm(p, norm, x + branch(block, x)) if post else x + branch(block, layer_norm(p, norm, x))
    return x[:, -1] if post else layer_norm(p, "encoder.norm", x[:, -1])


def resnet(p, x, training, network):
    x = F.relu(batch_norm(p, "encoder.norm", conv(p, "encoder.stem", x.mT, 3), training))
    for block in (f"encoder.block{index}" for index in range(network["blocks"])):
        y = F.relu(batch_norm(p, f"{block}.norm1", conv(p, f"{block}.conv1", x, 3), training))
        x = F.relu(x + batch_norm(p, f"{block}.norm2", conv(p, f"{block}.conv2", y, 3), training))
    return F.relu(dense(p, "encoder.dense0", x.mT.flatten(1)))


def gru(p, x, training, network):
    for block in (f"encoder.gru{index}" for index in range(network["blocks"])):
        weights = {
            f"{kind}_{theirs}_l0": p[f"{block}.{ours}.{kind}"].t()
            for kind in ("weight", "bias")
            for ours, theirs in (("input", "ih"), ("state", "hh"))
        }
        x = torch.func.functional_call(torch.nn.GRU(x.shape[-1], network["width"], batch_first=True), weights, x)[0]
    return x[:, -1]


def listed(p, x, training, network):
    x = F.leaky_relu(conv(p, "encoder.layer0", x.mT, 4, stride=2))
    x = F.max_pool1d(x, 2, 1)
    x = F.avg_pool1d(x[..., 1:], 2)
    return torch.tanh(dense(p, "encoder.layer4", x.mT)).flatten(1)


LAYERS = [
    {"conv": {"width": 16, "kernel": 4, "stride": 2}},
    "leaky_relu",
    {"max_pool": {"kernel": 2, "stride": 1}},
    {"average_pool": 2},
    {"dense": 7},
    "tanh",
]
ATTENTION = {"encoder": "attention", "width": 32, "heads": 4, "blocks": 2}
RESNET = {"encoder": "resnet", "width": 16, "blocks": 2}
CASES = {
    "attention": (attention, ATTENTION, "adamw"),
    "post-norm": (
        attention,
        ATTENTION | {"norm": "post", "causal": False, "key_size": 5, "activation": "silu"},
        "adam",
    ),
    "resnet": (resnet, RESNET, "adamw"),
    "gru": (gru, {"encoder": "gru", "width": 16, "blocks": 2}, "adamw"),
    "layers": (listed, {"layers": LAYERS}, "sgd"),
}


def make_optimizer(kind, parameters):
    if kind == "sgd":
        return torch.optim.SGD(parameters, lr=0.003, momentum=0.9, weight_decay=0.01)
    return {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW}[kind](parameters, 0.003, eps=1e-5, weight_decay=0.01)


def tensors(named):
    return {name: torch.tensor(entry["values"]).reshape(entry["shape"]) for name, entry in named.items()}


def assert_close(found, expected, what):
    torch.testing.assert_close(found, expected, rtol=0, atol=TOLERANCE, msg=lambda text: f"{what}: {text}")


@pytest.mark.parametrize("style", ["cpu", "portable"])
@pytest.mark.parametrize("case", CASES)
def test_training_matches_pytorch(barq_path, case, style):
    encode, network, kind = CASES[case]
    training = {"updates": 10, "batch": BATCH, "optimizer": kind, "learning_rate": 0.003, "epsilon": 1e-5}
    training["schedule"] = {"kind": "cosine", "warmup": 0, "length": 20, "floor": 0}
    scenario = {
        "data": {"synthetic": {"kind": "noise"}},
        "features": {"window": WINDOW},
        "network": network,
        "training": training | {"weight_decay": 0.01, "clip_norm": 1},
    }
    command = [barq_path.parent / "tests" / "train_and_print", json.dumps(scenario), style]
    run = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    p = tensors(run["initial"])
    trained = {name: value.requires_grad_() for name, value in p.items() if not name.endswith((".mean", ".variance"))}
    optimizer = make_optimizer(kind, trained.values())
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 20)
    series = torch.tensor(run["series"]).reshape(200, -1)

    def outputs(update, rows, training):
        windows = series[torch.tensor(update["ends"])[rows, None] + torch.arange(1 - WINDOW, 1)]
        sides = torch.tensor(update["sides"]).reshape(-1, 3)[rows]
        hidden = dense(p, "head.hidden0", torch.cat([encode(p, windows, training, network), sides], 1))
        return dense(p, "head.output", F.relu(hidden))

    for index, update in enumerate(run["updates"]):
        with torch.no_grad():
            inferred = outputs(update, slice(BATCH, None), False)
        logits = outputs(update, slice(BATCH), True)
        loss = F.cross_entropy(logits, torch.tensor(update["classes"][:BATCH]))
        assert_close(torch.tensor(update["outputs"]), torch.cat([logits, inferred]).flatten(), f"outputs {index}")
        assert_close(torch.tensor(update["loss"]), loss, f"loss {index}")
        optimizer.zero_grad()
        loss.backward()
        if index == 0:
            found = tensors(run["gradients"])
            for name, value in trained.items():
                # Relative, with a floor for the biases whose true gradient is zero.
                assert (found[name] - value.grad).norm() <= TOLERANCE * max(value.grad.norm(), 0.01), name
        torch.nn.utils.clip_grad_norm_(trained.values(), 1)
        optimizer.step()
        schedule.step()

    assert len(run["updates"]) == 10
    for name, value in tensors(run["final"]).items():
        assert_close(value, p[name], name)
