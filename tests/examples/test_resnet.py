"""`resnet` against timm."""

import gzip
import json
import re
import struct

import numpy as np
import pytest
import timm
import torch
from PIL import Image, PngImagePlugin
from safetensors.torch import load_file, save_file


@pytest.fixture(scope="module")
def folder(download):
    return download("timm/resnet18.a1_in1k")


def picture(height, width):
    """Waves and noise, so that every step of decoding and scaling shows."""
    y, x, colour = np.ogrid[:height, :width, :3]
    waves = 128 + 110 * np.sin(x / (9 + colour) + y / 23) * np.cos(y / (5 + 4 * colour))
    return Image.fromarray((waves + np.random.default_rng(1).normal(0, 25, waves.shape)).clip(0, 255).astype(np.uint8))


def logits_error(run, folder, model, transform, path):
    out = path.with_suffix(".logits")
    best = run("resnet", "classify", "--model", folder, "--image", path, "--logits", out, "--top", 1)
    with torch.no_grad():
        expected = model.eval()(transform(Image.open(path))[None])[0]
    assert best.endswith(f"class {expected.argmax()}\n")
    return (load_file(out)["logits"] - expected).abs().max().item()


@pytest.mark.parametrize(
    ("name", "size", "mode"),
    [("wide.jpg", (375, 500), "RGB"), ("tall.png", (333, 100), "RGBA"), ("grey.png", (235, 237), "L")],
)
def test_logits_are_within_a_thousandth(run, folder, tmp_path, record_property, name, size, mode):
    model = timm.create_model(f"local-dir:{folder}", pretrained=True)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    picture(*size).convert(mode).save(tmp_path / name)
    error = logits_error(run, folder, model, lambda image: transform(image.convert("RGB")), tmp_path / name)
    record_property("error", error)
    assert error < 1e-3


def test_gamma_and_padding_change_no_pixel(run, folder, tmp_path):
    def logits(name):
        run("resnet", "classify", "--model", folder, "--image", tmp_path / name, "--logits", tmp_path / f"{name}.out")
        return load_file(tmp_path / f"{name}.out")["logits"]

    image, linear = picture(60, 80), PngImagePlugin.PngInfo()
    linear.add(b"gAMA", struct.pack(">I", 100_000))
    image.save(tmp_path / "plain.png")
    image.save(tmp_path / "linear.png", pnginfo=linear)
    assert torch.equal(logits("linear.png"), logits("plain.png"))
    image.save(tmp_path / "plain.jpg")
    (tmp_path / "padded.jpg").write_bytes((tmp_path / "plain.jpg").read_bytes()[:-2] + bytes(40) + b"\xff\xd9")
    assert torch.equal(logits("padded.jpg"), logits("plain.jpg"))


def test_other_resnets_are_refused(run, folder, tmp_path):
    picture(8, 8).save(tmp_path / "image.png")
    config = json.loads((folder / "config.json").read_text())
    save_file({"layer1.2.conv1.weight": torch.zeros(1)}, tmp_path / "model.safetensors")
    for message, change in {
        "global_pool is max": {"global_pool": "max"},
        "sets act_layer": {"model_args": {"act_layer": "silu"}},
        "tensor layer1.2.conv1.weight": {},
    }.items():
        (tmp_path / "config.json").write_text(json.dumps(config | change))
        assert message in run("resnet", "classify", "--model", tmp_path, "--image", tmp_path / "image.png", status=2)


def stripes(count, size, seed):
    """Class 0 has level stripes and class 1 upright ones, which no shift or mirror changes."""
    classes = np.arange(count, dtype=np.uint8) % 2
    level = np.broadcast_to(np.arange(size)[:, None] % 2 * 120, (size, size))
    noise = np.random.default_rng(seed).integers(0, 130, (count, size, size))
    return (np.stack([level, level.T])[classes] + noise).astype(np.uint8), classes


def write_idx(folder):
    folder.mkdir()
    for part, seed in (("train", 1), ("t10k", 2)):
        for name, values in zip(("images-idx3", "labels-idx1"), stripes(32, 8, seed), strict=True):
            header = struct.pack(f">4B{values.ndim}I", 0, 0, 8, values.ndim, *values.shape)
            (folder / f"{part}-{name}-ubyte.gz").write_bytes(gzip.compress(header + values.tobytes()))
    return folder


def write_cifar(folder):
    folder.mkdir()
    for seed, name in enumerate([*(f"data_batch_{index}" for index in range(1, 6)), "test_batch"]):
        plane = stripes(1, 32, seed)[0].ravel() // 4
        (folder / f"{name}.bin").write_bytes(bytes([seed]) + np.r_[plane, plane + 60, plane + 120].tobytes())
    return folder


def test_a_new_model_learns_and_is_timms_resnet_with_a_small_stem(run, tmp_path):
    options = ["--batch", 16, "--epochs", 12, "--crop", 1, "--cutout", 2, "--learning-rate", 0.01]
    out = tmp_path / "out"
    assert (
        "accuracy 100.00%"
        in run("resnet", "train", "--data", write_idx(tmp_path / "data"), "--out", out, *options).splitlines()[-1]
    )

    model = timm.create_model("resnet18", num_classes=2)
    model.conv1, model.maxpool = torch.nn.Conv2d(1, 64, 3, padding=1, bias=False), torch.nn.Identity()
    model.load_state_dict(load_file(out / "model.safetensors"))
    Image.fromarray(stripes(2, 8, 3)[0][1]).save(tmp_path / "upright.png")
    train = stripes(32, 8, 1)[0]

    def normalise(image):
        return torch.tensor((np.asarray(image)[None] - train.mean()) / train.std()).float()

    assert logits_error(run, out, model, normalise, tmp_path / "upright.png") < 1e-3


def test_cifar_records_are_read_plane_by_plane(run, tmp_path):
    log = run(
        "resnet",
        "train",
        "--data",
        write_cifar(tmp_path / "data"),
        "--out",
        tmp_path / "out",
        "--batch",
        5,
        "--epochs",
        1,
    )
    assert re.search(r"epoch 1: loss \d", log)
    config = json.loads((tmp_path / "out" / "config.json").read_text())
    assert config["num_classes"] == 6
    assert np.diff(config["pretrained_cfg"]["mean"]) == pytest.approx([60 / 255] * 2, abs=1e-6)


def test_damaged_files_are_refused(run, folder, tmp_path):
    def cut(path):
        path.write_bytes(path.read_bytes()[:-200])
        return path

    for name in ("cut.png", "cut.jpg", "other.gif"):
        picture(64, 64).save(tmp_path / name)
        error = run("resnet", "classify", "--model", folder, "--image", cut(tmp_path / name), status=2)
        assert f"cannot decode {tmp_path / name}" in error
    assert "config.json" in run("resnet", "classify", "--model", tmp_path, "--image", tmp_path / "cut.png", status=2)

    train = ["resnet", "train", "--out", tmp_path / "out", "--data"]
    for path in (
        write_idx(tmp_path / "idx") / "t10k-images-idx3-ubyte.gz",
        write_cifar(tmp_path / "cifar") / "test_batch.bin",
    ):
        assert f"cannot use {path}" in run(*train, cut(path).parent, status=2)
    assert "holds neither" in run(*train, tmp_path, status=2)
    assert not (tmp_path / "out").exists()
