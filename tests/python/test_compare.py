"""barq compare."""

import json
import re
import shutil

import pytest
from studies import make_scenario, sets, summary

NAMES = ("cheap", "dear <i>", "late")


@pytest.fixture
def runs(tmp_path, barq, write_bars, monkeypatch):
    """Three replays: two that differ in a cost, and one on later bars."""
    monkeypatch.chdir(tmp_path)
    scenario = make_scenario(tmp_path, write_bars)
    changes = ([], sets("market.slippage=0.001"), sets("market.size={lots: 2}"))
    for name, day, options in zip(NAMES, (10, 10, 20), changes, strict=True):
        (tmp_path / "actions.csv").write_text(f"time,action\n2020-01-{day}T00:00:00,buy\n2020-02-01T00:00:00,sell\n")
        barq("replay", scenario, "--actions", "actions.csv", "--out", name, *options)
    return tmp_path


def test_it_shows_figures_and_only_the_settings_that_differ(barq, runs):
    done = barq("compare", *NAMES[:2])
    profits = [f"{summary(runs / name)['test']['net_profit']:,.2f}" for name in NAMES[:2]]
    assert re.search(rf"^net profit +{profits[0]} +{profits[1]}$", done.stdout, re.MULTILINE)
    assert done.stdout.split("\n\n")[1].split() == ["market.slippage", "0", "0.001"]
    assert done.stderr == ""

    found = json.loads(barq("compare", *NAMES, "--json").stdout)
    assert found["settings"] == {
        "market.slippage": [0, 0.001, 0],
        "market.size": ["auto", "auto", {"lots": 2}],
    }
    assert [(run["run"], run["verdict"], run["test"]) for run in found["runs"]] == [
        (name, summary(runs / name)["verdict"], summary(runs / name)["test"]) for name in NAMES
    ]
    assert [warning["code"] for warning in found["warnings"]] == ["other_bars"]


def test_the_page_draws_each_curve_and_keeps_names_as_text(barq, runs, browser):
    barq("compare", *NAMES, "--out", "all.html")
    page = browser.new_page()
    page.goto((runs / "all.html").as_uri())
    assert page.get_attribute("body", "data-drawn") == "yes"
    assert page.locator(".legend button").all_inner_texts() == [f"{at + 1}. {name}" for at, name in enumerate(NAMES)]
    assert page.locator("#figures th").all_inner_texts()[1:] == list(NAMES)
    last = page.evaluate("comparison.curves.map((curve) => curve.equity.at(-1))")
    assert last == pytest.approx([10000 + summary(runs / name)["test"]["net_profit"] for name in NAMES], abs=0.01)


def test_it_replaces_only_its_own_page_and_names_what_is_no_run(barq, runs):
    for _ in range(2):
        barq("compare", "cheap", "--out", "page.html")
    assert "--force" in barq("compare", "cheap", "--out", "bars.csv", status=2).stderr
    before = (runs / "cheap/report.html").read_bytes()
    barq("compare", "cheap", "--out", "cheap/report.html", "--force", status=2)
    assert (runs / "cheap/report.html").read_bytes() == before
    assert "missing holds no summary.json" in barq("compare", "cheap", "missing", status=2).stderr
    shutil.copy(runs / "bars.csv", runs / "late/summary.json")
    assert "damaged" in barq("compare", "cheap", "late", status=2).stderr
