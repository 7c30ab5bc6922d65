"""`gpt` against transformers. BARQ_TEST_MODELS=all adds the two larger models."""

import json
import math
import os
import random
import re
import shutil
import signal
import subprocess
import unicodedata

import pytest
import tokenizers
import torch
import transformers
from conftest import PROGRAMS
from safetensors.torch import load_file, save_file
from tokenizers.pre_tokenizers import ByteLevel, Digits, Sequence

PUBLISHED = ["distilbert/distilgpt2"]
if os.environ.get("BARQ_TEST_MODELS") == "all":
    PUBLISHED += ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
PROMPT = "In 1867, the café on the river's bank served 42 guests a day, and"
STORY = " ".join(f"On day {day}, the miller's cat counted {day * day} sacks of flour." for day in range(60))
VARIED = (
    "It's 3:45pm; they'LL say we've  paid $1,234.50\tfor\r\n\r\n   naïve Ångström ﬁles...  \n"
    "Привет, мир! Γειά σου κόσμε. שלום עולם مرحبا ١٢٣ नमस्ते दुनिया สวัสดี 你好。こんにちは 안녕하세요 "
    "👩\u200d👩\u200d👧 🇫🇷 e\u0301 ½²Ⅷ \u00a0\u2003 \u180e x\u0085\u2028y\u3000\u200b\ufeff\x00\x04\x1c \x1f\x7f"
    "<|endoftext|><|im_start|>user\n <|endoftext <|im_end|>  def f(x):\n\t\treturn x**2  # ok\n" + "=" * 3000 + "  "
)


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory):
    """Random weights in fp16, with grouped keys, an untied output matrix and a tokenizer that splits digits."""
    folder = tmp_path_factory.mktemp("llama")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = Sequence([Digits(individual_digits=True), ByteLevel(add_prefix_space=False)])
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    specials = ["<|endoftext|>", "<|im_start|>", "<|im"]
    tokenizer.train_from_iterator(
        [STORY, VARIED], tokenizers.trainers.BpeTrainer(vocab_size=400, special_tokens=specials)
    )
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    sizes = {"vocab_size": 400, "hidden_size": 48, "intermediate_size": 80, "num_hidden_layers": 2, "head_dim": 16}
    config = transformers.LlamaConfig(**sizes, num_attention_heads=6, num_key_value_heads=2, initializer_range=0.2)
    torch.manual_seed(1)
    transformers.LlamaForCausalLM(config).half().save_pretrained(folder)
    return folder


@pytest.fixture(scope="module", params=["tiny llama", *PUBLISHED])
def folder(request, download):
    return request.getfixturevalue("tiny_llama") if request.param == "tiny llama" else download(request.param)


def load_model(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()


def load_tokenizer(folder):
    return transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))


def write(path, text):
    path.write_bytes(text.encode())
    return path


def logits_error(run, folder, tmp_path, *options):
    out = tmp_path / "logits.safetensors"
    run("gpt", "logits", "--model", folder, "--prompt", PROMPT, "--out", out, *options)
    with torch.no_grad():
        expected = load_model(folder)(torch.tensor([load_tokenizer(folder).encode(PROMPT)])).logits[0]
    return (load_file(out)["logits"] - expected).abs().max().item()


def test_tokens_are_equal(run, folder, tmp_path):
    draws = random.Random(1)
    known = [
        chr(code) for code in range(0x20000) if unicodedata.ucd_3_2_0.category(chr(code)) not in ("Cn", "Cs", "Co")
    ]
    text = VARIED + "".join(draws.choice(draws.choice([known, known[:0x500], " \n'st1"])) for _ in range(30000))
    found = run("gpt", "tokens", "--model", folder, "--text", write(tmp_path / "text", text))
    assert [int(token) for token in found.split()] == load_tokenizer(folder).encode(text)


def test_logits_are_within_a_thousandth(run, folder, tmp_path, record_property):
    error = logits_error(run, folder, tmp_path)
    record_property("error", error)
    assert error < 1e-3


def test_greedy_text_is_the_same(run, folder):
    tokenizer, model = load_tokenizer(folder), load_model(folder)
    prompt = tokenizer.encode(PROMPT)
    tokens = model.generate(torch.tensor([prompt]), max_new_tokens=20, do_sample=False)[0, len(prompt) :].tolist()
    expected = tokenizer.decode([token for token in tokens if token != model.config.eos_token_id])
    found = run("gpt", "generate", "--model", folder, "--prompt", PROMPT, "--tokens", 20, "--temperature", 0)
    assert found == f"{PROMPT}{expected}\n"


def test_ten_steps_have_the_losses_of_pytorch(run, folder, tmp_path, record_property):
    options = ["--steps", 10, "--batch", 2, "--context", 16, "--learning-rate", 1e-4, "--in-order", "--log-every", 1]
    options += ["--precision", "fp32", "--out", tmp_path / "out", "--checkpointing"]
    log = run("gpt", "train", "--model", folder, "--text", write(tmp_path / "text", STORY), *options)

    model = load_model(folder)
    tokens = torch.tensor(load_tokenizer(folder).encode(STORY))
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 10)
    expected = []
    for first in range(0, 320, 32):
        logits = model(tokens[first : first + 32].view(2, 16)).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens[first + 1 : first + 33])
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        expected.append(loss.item())
    found = [float(loss) for loss in re.findall(r"loss ([\d.]+)", log)]
    record_property("error", max(abs(ours - theirs) for ours, theirs in zip(found, expected, strict=True)))
    assert found == pytest.approx(expected, abs=1e-3)
    with torch.no_grad():
        saved = load_model(tmp_path / "out")(tokens[None, :16]).logits.softmax(-1)
        torch.testing.assert_close(saved, model(tokens[None, :16]).logits.softmax(-1), rtol=0, atol=1e-3)
    shutil.rmtree(tmp_path / "out")


@pytest.mark.parametrize("architecture", ["gpt2", "llama"])
def test_a_new_model_learns_and_opens_in_transformers(run, tmp_path, architecture):
    text = write(tmp_path / "text", "\ufeff" + "a café, a bee and the sea; " * 40)
    options = ["--architecture", architecture, "--blocks", 1, "--width", 32, "--heads", 2, "--context", 80]
    options += ["--batch", 4, "--steps", 200, "--learning-rate", 0.01, "--log-every", 1, "--out", tmp_path / "out"]
    first = re.search(r"loss ([\d.]+)", run("gpt", "train", "--text", text, *options))
    assert float(first[1]) == pytest.approx(math.log(257), abs=0.1)
    found = run("gpt", "generate", "--model", tmp_path / "out", "--prompt", "a caf", "--tokens", 22, "--temperature", 0)
    assert found == "a café, a bee and the sea;\n"
    assert logits_error(run, tmp_path / "out", tmp_path) < 1e-3
    assert transformers.AutoTokenizer.from_pretrained(tmp_path / "out").encode("é") == [0xC3, 0xA9]
    assert "is not empty" in run("gpt", "train", "--text", text, *options, status=2)


def test_sampling_follows_its_settings(run, tiny_llama):
    def text(*options):
        return run("gpt", "generate", "--model", tiny_llama, "--prompt", "On day", "--tokens", 12, *options)

    assert text("--seed", 1) == text("--seed", 1) != text("--seed", 2)
    assert text("--temperature", 0) == text("--top-k", 1) == text("--top-p", 1e-6) != text("--top-k", 50)


def test_the_folders_other_settings_are_kept(run, tiny_llama, tmp_path):
    folder = shutil.copytree(tiny_llama, tmp_path / "model")
    change_json("config.json", rope_parameters={"rope_type": "default"}, rope_theta=50.0)(folder)
    assert logits_error(run, folder, tmp_path) < 1e-3
    change_json("generation_config.json", eos_token_id=list(range(400)))(folder)
    assert run("gpt", "generate", "--model", folder, "--prompt", "On") == "On\n"
    write(folder / "chat_template.jinja", "{{ messages }}")
    options = ["--text", write(tmp_path / "text", STORY), "--steps", 1, "--context", 8, "--out", tmp_path / "out"]
    run("gpt", "train", "--model", folder, *options)
    assert transformers.AutoTokenizer.from_pretrained(tmp_path / "out").chat_template == "{{ messages }}"


def test_a_training_keeps_others_from_its_folder_and_saves_on_ctrl_c(run, tmp_path):
    out = tmp_path / "out"
    train = ["train", "--text", write(tmp_path / "text", STORY), "--width", 8, "--context", 8, "--out", out]
    command = [PROGRAMS / "gpt", *map(str, train), "--steps=100000000", "--log-every=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as first:
        try:
            next(line for line in first.stdout if line.startswith(b"step"))
            assert "another training" in run("gpt", *train, status=2)
        finally:
            first.send_signal(signal.SIGINT)
            first.communicate()
    assert first.returncode == 130
    assert not list(out.glob(".*"))
    assert run("gpt", "generate", "--model", out, "--prompt", "On").startswith("On")


def change_json(name, **changes):
    return lambda folder: (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | changes))


def cut(name):
    return lambda folder: os.truncate(folder / name, 300)


def drop_tensor(folder):
    tensors = load_file(folder / "model.safetensors")
    kept = {name: tensor.clone() for name, tensor in tensors.items() if name != "model.norm.weight"}
    save_file(kept, folder / "model.safetensors")


DAMAGE = {
    "config.json: No such file": lambda folder: (folder / "config.json").unlink(),
    "model.safetensors: No such file": lambda folder: (folder / "model.safetensors").unlink(),
    "config.json is damaged": cut("config.json"),
    "tokenizer.json is damaged": cut("tokenizer.json"),
    "model.safetensors is not an intact safetensors file: it is cut short": cut("model.safetensors"),
    "has no tensor model.norm.weight": drop_tensor,
    "has the shape [80, 48], not [81, 48]": change_json("config.json", intermediate_size=81),
    "past the 1 blocks": change_json("config.json", num_hidden_layers=1),
    "hidden_size is -3": change_json("config.json", hidden_size=-3),
    "model_type is bert": change_json("config.json", model_type="bert"),
    "rope_scaling is": change_json("config.json", rope_scaling={"factor": 8}),
    'type is "linear"': change_json("config.json", rope_parameters={"type": "linear", "factor": 4}),
    "lm_head.weight of its own": change_json("config.json", tie_word_embeddings=True),
    "add_prefix_space is true": change_json("tokenizer_config.json", add_prefix_space=True),
    "in shards": lambda folder: (folder / "model.safetensors").rename(folder / "model.safetensors.index.json"),
    "but the model only 100": change_json("config.json", vocab_size=100),
    "normalizer is": change_json("tokenizer.json", normalizer={"type": "NFC"}),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_folder_is_refused(run, tiny_llama, tmp_path, message):
    folder = shutil.copytree(tiny_llama, tmp_path / "model")
    DAMAGE[message](folder)
    assert message in run("gpt", "generate", "--model", folder, "--prompt", "On", status=2)


def test_bad_input_is_refused(run, tiny_llama, tmp_path):
    (tmp_path / "latin").write_bytes(b"caf\xe9 noir")
    train = ["train", "--out", tmp_path / "out", "--text"]
    for message, arguments in {
        "not UTF-8 at byte 4": [*train, tmp_path / "latin"],
        "Give it more than --context": [*train, write(tmp_path / "short", "On day")],
        "--width is for a new model": [*train, tmp_path / "short", "--width", 8],
        "reads at most 2048": ["generate", "--tokens", 5000],
        "--tokens is -1": ["generate", "--tokens=-1"],
        "top-p is 2": ["generate", "--top-p", 2],
    }.items():
        assert message in run("gpt", *arguments, "--model", tiny_llama, status=2)
    assert not (tmp_path / "out").exists()
