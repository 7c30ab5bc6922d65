"""report.html in headless Chromium."""

import csv
import json

import pytest
import yaml

FILE_NAME = '<b id="marked">R&D <!--<script> é.csv'
COLUMN_NAME = "</script><b id=marked>"
TRADING = ["verdict", "results", "evidence", "trades", "calendar"]
SECTIONS = {
    "run": [*TRADING, "forecast", "learning", "outlook", "calibration", "setup"],
    "tune": [*TRADING, "search", "learning", "outlook", "calibration", "setup"],
    "evaluate": [*TRADING, "forecast", "outlook", "calibration", "setup"],
    "replay": ["verdict", "results", "evidence", "setup"],
}
COLOURED_PIXELS = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((red, at) => at % 4 == 0 && Math.abs(red - data[at + 2]) > 40).length;
}"""

RECORD_STROKES = """window.strokes = [];
const { beginPath, stroke, lineTo, clearRect } = CanvasRenderingContext2D.prototype;
const isEquity = (context) => context.canvas.closest("#equity");
Object.assign(CanvasRenderingContext2D.prototype, {
  beginPath() { this.segments = 0; beginPath.apply(this); },
  lineTo(...at) { this.segments += 1; lineTo.apply(this, at); },
  clearRect(...area) { strokes = strokes.filter((each) => each.context != this); clearRect.apply(this, area); },
  stroke() {
    const marker = this.segments == 1 && this.getLineDash().length > 0;
    if (isEquity(this)) strokes.push({ context: this, marker, width: this.lineWidth, join: this.lineJoin });
    stroke.apply(this);
  },
});"""


@pytest.fixture
def results(browser, made_once, barq, write_bars):
    """A folder with the output of each command. Its bar file and one column have names that look like markup."""

    def make(folder):
        bars = write_bars(folder / FILE_NAME, 1500)
        header, *rows = bars.read_text().splitlines()
        bars.write_text("\n".join([f"{header},{COLUMN_NAME}", *(f"{row},{at % 7}" for at, row in enumerate(rows))]))
        scenario = {
            "seeds": 2,
            "data": {"file": FILE_NAME},
            "features": {"window": 14, "extra": [COLUMN_NAME]},
            "market": {"spread": 0.000001},
            "agent": {"atoms": 11, "replay": {"capacity": 512, "warmup": 64}},
            "network": {"width": 8, "heads": 2, "head_width": 12},
            "training": {"updates": 12, "batch": 8, "envs": 4, "learning_rate": 0.01, "validate_every": 4},
            "tune": {"space": {"agent.gamma": [0, 0.5, 0.9], "training.learning_rate": [0.01, 0.03]}},
        }
        scenario["training"]["schedule"] = {"kind": "constant", "warmup": 0}
        file = folder / "scenario.yaml"
        file.write_text(yaml.safe_dump(scenario))
        (folder / "flat.csv").write_text("time,action\n2020-01-06T00:00:00,flat\n")
        barq("run", file, "--out", folder / "run")
        barq("tune", file, "--out", folder / "tune", "--set", "agent.forecast=false")  # so that attention decides
        folds = "split.walk_forward={train: 3w, validation: 1w, test: 2w}"
        barq("run", file, "--out", folder / "folds", "--set", folds)
        barq("evaluate", folder / "run", "--data", bars, "--out", folder / "evaluate")
        barq("replay", file, "--actions", folder / "flat.csv", "--out", folder / "replay")

    return made_once("reports", make)


@pytest.fixture
def open_report(browser, results):
    """Afterwards, fails the test if the page logged an error or asked for any file but itself."""
    page = browser.new_page(timezone_id="Asia/Tokyo")
    faults = []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("request", lambda request: request.url.endswith("/report.html") or faults.append(request.url))

    def go(command, width=1280):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto((results / command / "report.html").as_uri())
        assert (faults, page.get_attribute("body", "data-drawn")) == ([], "yes")
        return page

    yield go
    page.close()
    assert faults == []


def rows_of(file):
    with open(file) as lines:
        return list(csv.DictReader(lines))


@pytest.mark.parametrize("command", SECTIONS)
def test_the_page_shows_its_commands_results_verdict_first(open_report, results, command):
    page = open_report(command)
    summary = json.loads((results / command / "summary.json").read_text())
    assert page.locator("section:visible").evaluate_all("all => all.map(each => each.id)") == SECTIONS[command]
    assert page.inner_text("#label") == summary["verdict"]["label"].replace("_", " ")
    assert page.locator("#reasons li").all_text_contents() == summary["verdict"]["reasons"]
    assert page.locator("#warnings code").all_text_contents() == [each["code"] for each in summary["warnings"]]
    assert not set(summary["verdict"]["reasons"]) & {each["message"] for each in summary["warnings"]}
    tests = summary["verdict"]["tests"]
    assert page.locator("#tests b").all_text_contents() == ["passed" if test["passed"] else "failed" for test in tests]
    assert f"{summary['verdict']['detectable_sharpe']:.2f}" in page.inner_text("#power")
    assert page.is_visible("#winner") == (command == "tune")
    assert page.locator("#tiles dd").first.inner_text() == f"{summary['test']['net_profit']:,.2f}"
    assert not {"NaN", "undefined", "null", "Infinity"} & set(page.inner_text("main").split())


def test_every_chart_is_drawn_and_fits_a_phone(open_report):
    page = open_report("tune", width=360)
    figures = page.locator("figure:has(.chart)").evaluate_all("all => all.map(each => each.id)")
    assert len(figures) == 12
    for figure in figures:
        assert page.locator(f"#{figure} canvas").first.evaluate(COLOURED_PIXELS) > 20, figure
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_gives_the_winner_each_side_and_each_fold(open_report, results):
    page = open_report("tune")
    best = json.loads((results / "tune" / "summary.json").read_text())["tune"]["best"]
    assert page.inner_text("#verdict #winner-settings").split() == [str(word) for pair in best.items() for word in pair]
    trades = rows_of(results / "tune" / "trades.csv")
    profits = [sum(float(trade["profit"]) for trade in trades if trade["side"] == side) for side in ("buy", "sell")]
    assert page.locator("#sides td:nth-child(2)").all_text_contents() == [f"{profit:,.2f}" for profit in profits]
    assert not page.is_visible("#by-fold")

    page.add_init_script(RECORD_STROKES)
    page = open_report("folds")
    folds = json.loads((results / "folds" / "summary.json").read_text())["split"]["folds"]
    page.hover("#by-fold .chart", position={"x": 120, "y": 100})
    first = f"fold 0, from {folds[0]['test']['first'][:10]}\nprofit: {folds[0]['net_profit']:,.2f}"
    assert page.inner_text("#by-fold .tip") == first
    assert page.evaluate("strokes.filter(each => each.marker).length") == len(folds) - 1 > 0


def test_the_page_says_what_the_forecast_uses(open_report, results):
    forecast = json.loads((results / "run" / "summary.json").read_text())["forecast"]
    text = open_report("run").inner_text("#forecast")
    assert forecast["note"] in text
    assert all(model["name"] in text for model in forecast["models"] if model["weight"] > 0)


def test_the_equity_line_has_no_mitred_corners_to_stick_out(open_report):
    open_report("run").add_init_script(RECORD_STROKES)
    assert set(open_report("run").evaluate("strokes.filter(each => each.width == 2).map(each => each.join)")) == {
        "round"
    }


def test_the_users_names_stay_text(open_report):
    page = open_report("run")
    assert page.inner_text("h1") == FILE_NAME
    assert COLUMN_NAME in page.inner_text("#setup-facts")
    assert page.locator("#marked").count() == 0


def test_hovering_gives_a_bars_equity_and_zooming_moves_every_chart(open_report, results):
    page = open_report("run")
    page.hover("#equity .chart")
    time, own, *_ = page.inner_text("#equity .tip").splitlines()
    equity = {row["time"]: float(row["equity"]) for row in rows_of(results / "run" / "equity.csv")}
    assert own == f"agent: {equity[time.replace(' ', 'T') + ':00']:,.2f}"

    def dates(figure):
        return page.locator(f"#{figure} .dygraph-axis-label-x").all_text_contents()

    whole = dates("price")
    area = page.locator("#equity .chart")
    area.drag_to(area, source_position={"x": 400, "y": 100}, target_position={"x": 600, "y": 100})
    assert whole != dates("price") == dates("equity") == dates("drawdown")
    area.dblclick()
    assert whole == dates("price")


def test_the_reader_picks_the_bar_of_the_distributions(open_report, results):
    page = open_report("tune")
    decisions = rows_of(results / "tune" / "decisions.csv")

    def drawn():
        return [
            page.locator(f"#{id} canvas").first.evaluate("c => c.toDataURL()") for id in ("distribution", "attention")
        ]

    before = drawn()
    page.fill("#bar", "7")
    name = page.inner_text("#bar-name")
    assert name.startswith(decisions[7]["time"].replace("T", " ")[:16])
    assert name.endswith(f"chose {decisions[7]['action']}")
    assert all(old != new for old, new in zip(before, drawn(), strict=True))
    page.click("#price .chart", position={"x": 900, "y": 100})
    assert int(page.input_value("#bar")) > len(decisions) / 2


def test_a_tune_has_a_heat_map_and_sortable_trials(open_report, results):
    page = open_report("tune")
    scores = sorted(float(row["validation_score"]) for row in rows_of(results / "tune" / "trials.csv"))
    cells = [float(text.replace(",", "")) for text in page.locator(".heat td").all_text_contents()]
    assert sorted(cells) == pytest.approx(scores, abs=0.011)
    assert float(page.inner_text(".heat .winner").replace(",", "")) == max(cells)

    for expected in (["0.9", "0.9", "0.5", "0.5", "0", "0"], ["0", "0", "0.5", "0.5", "0.9", "0.9"]):
        page.click("#trials th:nth-child(3) button")
        assert page.locator("#trials td:nth-child(3)").all_text_contents() == expected
