"""The examples against transformers and timm. The programs are those of $BARQ_EXAMPLES, else of build/examples."""

import os
import subprocess
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

PROGRAMS = Path(os.environ.get("BARQ_EXAMPLES", Path(__file__).resolve().parents[2] / "build" / "examples"))


@pytest.fixture(scope="session")
def run():
    """run("gpt", "tokens", ...) checks the exit status, and gives stdout, or after a failure stderr."""

    def call(program, *arguments, status=0):
        done = subprocess.run([PROGRAMS / program, *map(str, arguments)], capture_output=True, check=False)
        assert done.returncode == status, done.stderr.decode()
        return (done.stderr if status else done.stdout).decode()

    return call


@pytest.fixture(scope="session")
def download():
    files = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    return lambda name: Path(snapshot_download(name, allow_patterns=files))
