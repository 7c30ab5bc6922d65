"""Real files that are easy to misread, and replays over faulty prices."""

import csv
import json
import zipfile

import pytest
from studies import codes, rows, sets, summary


@pytest.fixture
def faults(real_data):
    return real_data / "faults"


def test_every_real_file_gives_its_rows(barq, faults):
    with (faults / "sources.tsv").open(encoding="utf-8") as file:
        sources = list(csv.DictReader(file, delimiter="\t"))
    assert sources
    for row in sources:
        read = json.loads(barq("data", faults / row["file"], "--json").stdout)["read"]
        assert read == {name: type(value)(row[name]) for name, value in read.items()}, row["file"]


@pytest.mark.parametrize(
    ("name", "bars", "volume"),
    [
        ("bse.csv", 299, "No.of Shares"),
        ("bse-dups.csv", 255, "No.of Shares"),
        ("nse-security.csv", 214, "Total Traded Quantity"),
        ("fxcm-bid.csv", 299, "tickqty"),
        ("investing-vi.csv", 299, "KL"),
        ("nepse-ltp.csv", 120, "Qty"),
        ("taiwan-float-date.csv", 80, "volumn"),
        ("yf-london-100x.csv", 23, "Volume"),
    ],
)
def test_real_files_keep_their_bars_and_volumes(barq, faults, name, bars, volume):
    found = json.loads(barq("data", faults / name, "--json").stdout)
    assert (found["bars"], found["format"]["columns"]["volume"]) == (bars, volume)
    assert "spread" not in found["format"]["columns"]


def test_real_files_keep_the_right_prices(barq, faults, tmp_path):
    def written(name, *options):
        barq("data", faults / name, "--write", tmp_path / name, *options)
        return {row["time"][:10]: row for row in rows(tmp_path / name)}

    assert written("bse-dups.csv")["2001-06-11"]["open"] == "372.00"
    adjusted = written("quantmod.csv", *sets("data.adjusted=true"))
    assert float(adjusted["2015-02-17"]["close"]) == pytest.approx(122.905254)
    assert "adjusted: true" in barq("init", faults / "quantmod.csv").stdout
    assert "adjusted" not in barq("init", faults / "bitstamp-empty-adj.csv").stdout
    jumps = json.loads(barq("data", faults / "yf-london-100x.csv", "--json").stdout)["warnings"]
    assert [(warning["code"], warning["lines"]) for warning in jumps] == [("suspect_jump", [11, 20])]


def test_data_shows_a_basket_only_where_one_is_meant(barq, real_data, faults):
    assert len(json.loads(barq("data", real_data / "sets" / "crypto-h4.tar.xz", "--json").stdout)["symbols"]) == 12
    message = barq("data", faults / "two-symbols.csv", status=2).stderr
    assert all(word in message for word in ("'Symbol'", "AAA", "BBB"))
    shown = barq("data", faults / "two-symbols.csv", "--json", *sets("data.columns.symbol=Symbol")).stdout
    assert {name: found["bars"] for name, found in json.loads(shown)["symbols"].items()} == {"AAA": 3, "BBB": 12}


def test_an_archives_symbols_keep_their_names(barq, tmp_path):
    with zipfile.ZipFile(tmp_path / "metals.zip", "w") as archive:
        for name in ("黄金", "白银"):
            archive.writestr(f"{name}.csv", "2024-03-13,2,3,1,2\n")
    assert set(json.loads(barq("data", tmp_path / "metals.zip", "--json").stdout)["symbols"]) == {"黄金", "白银"}


def test_a_time_pattern_needs_no_inner_quotes(barq, tmp_path):
    (tmp_path / "bars.csv").write_text("01.02.68,2,3,1,2\n")
    shown = barq("data", tmp_path / "bars.csv", "--json", *sets("data.time_format=%d.%m.%y")).stdout
    assert json.loads(shown)["first_bar"] == "1968-02-01T00:00:00"
    (tmp_path / "s.yaml").write_text("data:\n  file: bars.csv\n  time_format: %d.%m.%y\n")
    assert "in quotes" in barq("check", tmp_path / "s.yaml", status=2).stderr


@pytest.fixture
def replay(barq, tmp_path):
    def run(bars, decisions, *settings, status=0):
        (tmp_path / "bars.csv").write_text("time,open,high,low,close,volume\n" + "\n".join(bars) + "\n")
        (tmp_path / "actions.csv").write_text("\n".join(decisions))
        (tmp_path / "s.yaml").write_text("data: {file: bars.csv}\nmarket: {size: {units: 1}}\n")
        files = (tmp_path / "s.yaml", "--actions", tmp_path / "actions.csv", "--out", tmp_path / "out", "--force")
        return barq("replay", *files, *sets(*settings), status=status)

    return run


def test_decisions_with_an_offset_trade_on_the_bars_clock(replay, tmp_path):
    prices = ["100,100,100,100", "100,105,100,105", "105,105,105,105", "105,105,104,104", "104,104,104,104"]
    bars = [f"2023-11-01 {8 + row:02}:00+02:00,{bar},1" for row, bar in enumerate(prices)]
    replay(bars, ["2023-11-01 10:00+02:00,long", "2023-11-01 09:00Z,flat"], "data.to_time_zone=Europe/Athens")
    (trade,) = rows(tmp_path / "out" / "trades.csv")
    assert (trade["entry_time"], float(trade["profit"])) == ("2023-11-01T11:00:00", -1)


def test_fills_during_a_halt_are_counted(replay, tmp_path):
    prices = ["100,101,99,100,9", "100,100,100,100,0", "100,100,100,100,0", "110,111,109,110,9", "111,112,110,111,9"]
    bars = [f"2020-02-{10 + row},{bar}" for row, bar in enumerate(prices)]
    replay(bars, ["2020-02-11,buy", "2020-02-13,flat"])
    (message,) = (one["message"] for one in summary(tmp_path / "out")["warnings"] if one["code"] == "stale_fills")
    assert message.startswith("1 of the 2 fills")
    replay(bars, ["2020-02-12,buy", "2020-02-13,flat"])
    assert "stale_fills" not in codes(tmp_path / "out")


def test_ruin_at_a_negative_price_is_not_passed_over(replay):
    prices = ["20,21,19,20", "20,21,17,18", "17,18,-40,-37", "13,16,10,14", "14,18,13,16"]
    bars = [f"2020-04-{20 + row},{bar},1" for row, bar in enumerate(prices)]
    message = replay(bars, ["2020-04-20,buy"], "market.cash=30", status=2).stderr
    assert "2020-04-22" in message
    assert "-40" in message
    replay(bars, ["2020-04-20,buy"], "market.cash=100")
