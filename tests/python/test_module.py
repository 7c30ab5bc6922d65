"""The Python module's reader and Gymnasium environment."""

import ast
import copy
import json
import warnings
from datetime import date
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml
from gymnasium.utils.env_checker import check_env

COSTS = {"spread": 0.0001}
EVERY_RULE = {
    "cash": 5000,
    "size": {"lots": 0.5},
    "contract_size": 100000,
    "spread": 0.00005,
    "min_spread": 0.0001,
    "commission": {"rate": 0.00001, "per_lot": 2},
    "slippage": 0.00002,
    "swap": {"long": -7, "short": 2, "rollover": "22:00", "triple": "friday"},
    "leverage": 12,
    "stop_out": 0.1,
    "stop_loss": {"atr": 1.5},
    "take_profit": 0.002,
}


@pytest.fixture
def bar_file(tmp_path, write_bars):
    return write_bars(tmp_path / "bars.csv", 1500)


def bars_of(module, opening, close):
    time = np.datetime64("2021-03-01T00") + np.arange(len(close))
    return module.Bars(time, opening, np.maximum(opening, close), np.minimum(opening, close), close)


def play(env, choose):
    """Gives the sum of the rewards and the last info."""
    observation, info = env.reset(seed=0)
    total, over = 0, False
    while not over:
        observation, reward, terminated, truncated, info = env.step(choose(observation))
        assert observation in env.observation_space
        total, over = total + reward, terminated or truncated
    return total, info


def test_the_reader_gives_arrays_and_warns_of_dropped_rows(module, tmp_path):
    file = tmp_path / "export.csv"
    rows = ["02.03.2021;1,5;1,9;1,4;1,8;10", "03.03.2021;null;null;null;null;null", "15.03.2021;1,8;1,9;1,6;1,7;30"]
    file.write_text("\n".join(["Date;Open;High;Low;Close;Volume", *rows]))
    with pytest.warns(module.DataWarning, match="line 3"):
        bars = module.read_bars(file)
    assert bars.time.astype(str).tolist() == ["2021-03-02T00:00:00", "2021-03-15T00:00:00"]
    assert (bars.close.tolist(), bars.volume.tolist(), bars.spread, bars.point) == ([1.8, 1.7], [10, 30], None, 0.1)
    with pytest.raises(module.InputError, match=r"export\.csv"):
        module.read_bars(file, strict=True)


def test_the_reader_takes_the_data_keys(module, bar_file):
    bars = module.read_bars(bar_file, resample="4h", start="2020-01-07", end="2020-01-08", columns={"volume": "none"})
    assert (len(bars), str(bars.time[-1]), bars.volume) == (12, "2020-01-08T20:00:00", None)


def test_the_spellings_of_the_first_release_are_still_taken(module, bar_file):
    bar_file.write_text(bar_file.read_text().replace(",", "\t"))
    bars = module.read_bars(bar_file, separator="\t", decimal=".", columns={"volume": None}, resample="auto")
    market = {"spread": None, "point": None, "leverage": "auto", "slippage": "1e-5", "swap": {"triple": None}}
    env = module.MarketEnv(bars, market=market, split={"embargo": None, "test": date(2020, 3, 1)})
    assert env.bars is bars
    assert module.bars.DataWarning is module.DataWarning


@pytest.mark.parametrize("options", [{"market": COSTS}, {"market": EVERY_RULE, "episode_steps": 50}])
def test_it_passes_gymnasiums_checks(module, bar_file, options):
    env = gymnasium.make("barq/Market-v0", bars=module.read_bars(bar_file), **options)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)
    assert np.array_equal(copy.deepcopy(env.unwrapped).reset(seed=3)[0], env.reset(seed=3)[0])


def test_an_action_fills_at_the_next_open(module):
    opening, close = np.full(400, 100.0), np.full(400, 100.0)
    opening[321], close[321], opening[322], close[322] = 102, 105, 104, 90
    market = {"size": {"units": 1}, "commission": {"per_lot": 0.25}}
    env = module.MarketEnv(bars_of(module, opening, close), "test", features={"set": ["candle"]}, market=market)
    assert env.reset()[1] == {"bar": 320, "equity": 10000}
    observation, reward, terminated, truncated, info = env.step(module.Action.BUY)
    assert observation[-3:].tolist() == [1, 0, 0]
    assert (reward, terminated, truncated) == (pytest.approx(275), False, False)
    assert info == {"bar": 321, "equity": 10002.75}
    assert env.step(module.Action.FLAT)[4]["equity"] == 10001.5


def test_held_out_bars_change_no_training_observation(module, bar_file):
    bars = module.read_bars(bar_file)
    factor = np.where(np.arange(len(bars)) < 1200, 1, 10)
    changed = module.Bars(bars.time, *(factor * p for p in (bars.open, bars.high, bars.low, bars.close)), bars.volume)
    first, second = (module.MarketEnv(each, market=COSTS).reset()[0] for each in (bars, changed))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("market", [EVERY_RULE, {"long_only": True, "size": {"fraction": 2}, "spread": 0.0001}])
def test_replay_scores_the_decisions_as_the_environment_did(module, barq, bar_file, tmp_path, market):
    env = module.MarketEnv(bar_file, "test", market=market)
    random = np.random.default_rng(1)
    _, info = play(env, lambda _: random.choice(3, p=[0.7, 0.2, 0.1]))
    env.write_decisions(tmp_path / "decisions.csv")
    (tmp_path / "scenario.yaml").write_text(yaml.safe_dump({"data": {"file": "bars.csv"}, "market": market}))
    barq("replay", tmp_path / "scenario.yaml", "--actions", tmp_path / "decisions.csv", "--out", tmp_path / "scored")
    scored = json.loads((tmp_path / "scored" / "summary.json").read_text())["test"]
    assert scored["trades"] > 20
    assert scored["net_profit"] == pytest.approx(info["equity"] - market.get("cash", 10000), abs=1e-6)


def test_every_key_of_a_resolved_scenario_is_taken(module, barq, bar_file, tmp_path):
    folds = {"walk_forward": {"train": "3w", "validation": "1w", "test": "1w"}}
    given = {"data": {"file": "bars.csv"}, "market": EVERY_RULE, "split": folds}
    (tmp_path / "scenario.yaml").write_text(yaml.safe_dump(given))
    resolved = yaml.safe_load(barq("check", tmp_path / "scenario.yaml").stdout)
    sections = {name: resolved[name] for name in ("features", "split", "market", "reward")}
    first, second = (module.MarketEnv(bar_file, "test", fold=fold, **sections) for fold in (0, 1))
    assert first.bar_range.stop == second.bar_range.start
    for name, section in sections.items():
        assert set(getattr(module.settings, name.title()).__annotations__) == set(section)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"market": {"sprad": 1}}, "market.sprad.*market.spread"),
        ({"market": {"commission": 0.1}}, "market.commission.*0.1"),
        ({"market": {"cash": -1}}, "market.cash"),
        ({"market": {"size": {"lots": 1, "units": 2}}}, "market.size.*one of"),
        ({"market": {"swap": {"rollover": 1320}}}, "market.swap.rollover.*1320"),
        ({"features": {"window": 2.5}}, "features.window.*2.5"),
        ({"features": {"set": "candle"}}, "features.set.*a list"),
        ({"split": {"test": 1.5}}, "split"),
        ({"part": "held-out"}, "part is 'held-out'"),
        ({"render_mode": "film"}, "render_mode is 'film'"),
        ({"fold": 1}, "fold is 1"),
        ({"market": COSTS, "episode_steps": 5000}, "episode_steps is 5000"),
    ],
)
def test_a_wrong_setting_is_named(module, bar_file, options, message):
    with pytest.raises(module.InputError, match=message):
        module.MarketEnv(bar_file, **options)


def test_wrong_bars_and_steps_are_refused(module, bar_file):
    prices = np.full(400, 100.0)
    with pytest.raises(module.InputError, match="close has the shape"):
        module.MarketEnv(module.Bars(bars_of(module, prices, prices).time, prices, prices, prices, prices[1:]))
    with pytest.raises(module.InputError, match="bar"):
        module.MarketEnv(bars_of(module, prices, prices * np.nan))

    env = module.MarketEnv(bar_file, market=COSTS, episode_steps=1)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)
    env.reset()
    with pytest.raises(module.InputError, match="the action is 3"):
        env.step(3)
    assert env.step(0)[2:4] == (False, True)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


def test_the_stub_declares_what_the_compiled_module_has(module):
    def declared(node):
        targets = (getattr(each, "target", None) or getattr(each, "targets", [each])[0] for each in node.body)
        return {getattr(each, "name", None) or getattr(each, "id", "_") for each in targets}

    def public(names):
        return {name for name in names if not name.startswith("_")}

    stub = ast.parse(Path(module.__file__).with_name("_core.pyi").read_text())
    assert public(declared(stub)) == public(vars(module._core))
    for node in stub.body:
        if isinstance(node, ast.ClassDef) and node.name != "Mode":
            assert public(declared(node)) == public(vars(getattr(module._core, node.name)))


@pytest.mark.slow
def test_stable_baselines_dqn_learns_a_pattern(module):
    """Each bar repeats the direction of the one before it four times in five."""
    dqn = pytest.importorskip("stable_baselines3").DQN
    pytest.importorskip("torch").set_num_threads(1)
    random = np.random.default_rng(0)
    direction = np.cumprod(random.choice([1, -1], 3000, p=[0.8, 0.2]))
    close = 100 * np.exp(np.cumsum(direction * 2e-4))
    bars = bars_of(module, np.r_[100, close[:-1]], close)
    sections = {"features": {"window": 2, "set": ["candle"]}, "market": {"spread": 0.001}}

    train = module.MarketEnv(bars, episode_steps=200, **sections)
    agent = dqn("MlpPolicy", train, gamma=0, learning_rate=3e-3, exploration_fraction=0.8, seed=0, device="cpu")
    agent.learn(2000)

    test = module.MarketEnv(bars, "test", **sections)
    body = len(test.feature_names) + test.feature_names.index("body")
    informed, _ = play(test, lambda seen: module.Action.BUY if seen[body] > 0 else module.Action.SELL)
    earned, _ = play(test, lambda seen: agent.predict(seen, deterministic=True)[0])
    assert earned > 0.8 * informed > 0
