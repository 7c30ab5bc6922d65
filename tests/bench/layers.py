"""Times the general engine on a GPU: agents against the portable engine, and the examples against eager PyTorch.

    layers.py [--build build] [--baseline OLDER_BARQ] [--profiles FILE] [WORKLOAD...]

Both sides train in bf16 with fp32 weights, and clip. PyTorch's batches are already on the device; barq's come from the
host, where `resnet` also augments them.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn

AGENTS = {"dropout": "network.dropout=0.1", "resnet-agents": "network.encoder=resnet"}
# GPT-2's own vocabulary, and the same padded to a multiple of 128, which suits PyTorch's products better.
VOCABULARIES = {"gpt2": 50257, "gpt2-padded": 50304}
TEXTS, CONTEXT, WIDTH, HEADS, BLOCKS, IMAGES = 8, 1024, 768, 12, 12, 512


class GptBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.parts = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.output = nn.Linear(WIDTH, WIDTH)
        self.feed = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU("tanh"), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        parts = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in self.parts(x).chunk(3, -1))
        x = x + self.output(F.scaled_dot_product_attention(*parts, is_causal=True).transpose(1, 2).flatten(2))
        return x + self.feed(x)


class Gpt(nn.Module):
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.02 * torch.randn(vocabulary, WIDTH))
        self.positions = nn.Parameter(0.02 * torch.randn(CONTEXT, WIDTH))
        self.blocks = nn.Sequential(*(GptBlock() for _ in range(BLOCKS)), nn.LayerNorm(WIDTH))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return F.linear(self.blocks(F.embedding(tokens, self.table) + self.positions), self.table).flatten(0, 1)


def conv_norm(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


class ResnetBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_norm(inputs, outputs, 3, outputs // inputs), nn.ReLU(True), conv_norm(outputs, outputs)
        )
        self.shortcut = conv_norm(inputs, outputs, 1, 2) if outputs > inputs else nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return F.relu(self.body(x) + self.shortcut(x), True)


def peer_steps_a_second(
    model: nn.Module, optimizer: torch.optim.Optimizer, inputs: torch.Tensor, classes: torch.Tensor
) -> float:
    def steps(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            with torch.autocast(inputs.device.type, torch.bfloat16):
                loss = F.cross_entropy(model(inputs), classes)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
        loss.item()
        return count / (time.perf_counter() - start)

    steps(3)
    return statistics.median(steps(10) for _ in range(3))


def peer_gpt(vocabulary: int) -> float:
    model, tokens = Gpt(vocabulary), torch.randint(vocabulary, (TEXTS, CONTEXT))
    optimizer = torch.optim.AdamW(model.parameters(), 3e-4, fused=True)
    return TEXTS * CONTEXT * peer_steps_a_second(model, optimizer, tokens, tokens.roll(-1, 1).flatten())


def peer_resnet() -> float:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    blocks = map(ResnetBlock, widths, widths[1:])
    model = nn.Sequential(
        conv_norm(3, 64), nn.ReLU(True), *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 10)
    )
    model = model.to(memory_format=torch.channels_last)
    images = torch.randn(IMAGES, 3, 32, 32).to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, 0.9, weight_decay=5e-4, fused=True)
    return IMAGES * peer_steps_a_second(model, optimizer, images, torch.randint(10, (IMAGES,)))


def example_rate(log: str) -> float:
    """The median of all but the first stretch, which holds the warm-up."""
    return statistics.median(float(rate) for rate in re.findall(r"(\d+) \w+ a second", log)[1:])


def time_gpt(run: Callable[..., str], build: Path, folder: Path, vocabulary: int) -> float:
    (folder / "text").write_bytes(bytes(random.choices(range(128), k=200_000)))
    sizes = {
        "blocks": BLOCKS,
        "width": WIDTH,
        "heads": HEADS,
        "vocabulary": vocabulary,
        "context": CONTEXT,
        "batch": TEXTS,
    }
    options = [f"--{name}={size}" for name, size in sizes.items()]
    return example_rate(
        run(build / "examples/gpt", "train", "--text", folder / "text", *options, "--steps=40", "--profile")
    )


def time_resnet(run: Callable[..., str], build: Path, folder: Path) -> float:
    for name in [*(f"data_batch_{index}" for index in range(1, 6)), "test_batch"]:
        records = (bytes([index % 10]) + random.randbytes(3072) for index in range(2 * IMAGES))
        (folder / f"{name}.bin").write_bytes(b"".join(records))
    return example_rate(
        run(build / "examples/resnet", "train", "--data", folder, f"--batch={IMAGES}", "--epochs=4", "--profile")
    )


def time_agents(run: Callable[..., str], barq: Path, *options: str) -> float:
    log = run(barq, "bench", "--workload=attention", "--agents", 64, "--seconds", 1, "--profile", "--json", *options)
    return json.loads(log)["results"][0]["agent_updates_per_second"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", default=[*VOCABULARIES, "resnet", *AGENTS])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--baseline", type=Path, help="the barq whose portable engine is the agents' peer")
    parser.add_argument("--profiles", type=Path, help="a file to which barq's output is added")
    arguments = parser.parse_args()
    torch.set_default_device("cuda")
    torch.backends.cudnn.benchmark = True

    def run(*command: object) -> str:
        log = subprocess.run([*map(str, command), "--device=gpu"], stdout=subprocess.PIPE, text=True, check=True).stdout
        if arguments.profiles:
            with arguments.profiles.open("a") as file:
                print(*command, "\n" + log, file=file)
        return log

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\nworkload: barq, peer, ratio", flush=True)
    for name in arguments.workloads:
        with tempfile.TemporaryDirectory() as folder:
            if name in AGENTS:
                ours = time_agents(run, arguments.build / "barq", "--set", AGENTS[name])
                peer = time_agents(
                    run, arguments.baseline or arguments.build / "barq", "--set", AGENTS[name], "--portable"
                )
            elif name == "resnet":
                ours, peer = time_resnet(run, arguments.build, Path(folder)), peer_resnet()
            else:
                ours, peer = (
                    time_gpt(run, arguments.build, Path(folder), VOCABULARIES[name]),
                    peer_gpt(VOCABULARIES[name]),
                )
        print(f"{name}: {ours:,.0f}, {peer:,.0f}, {ours / peer:.2f}x", flush=True)


if __name__ == "__main__":
    main()
