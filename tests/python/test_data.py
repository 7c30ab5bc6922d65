"""barq data and barq init, and the indicators against TA-Lib."""

import csv
import json

import numpy as np
import pytest
import talib
import yaml


def expected_rows(real_data):
    with (real_data / "expected.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_every_real_export_reads_without_options(barq, real_data):
    rows = expected_rows(real_data)
    assert rows
    for row in rows:
        read = json.loads(barq("data", real_data / row["file"], "--json").stdout)["read"]
        wanted = {
            "rows": int(row["rows"]),
            "first_time": row["first_time"],
            "last_time": row["last_time"],
            "first_open": float(row["first_open"]),
            "last_close": float(row["last_close"]),
        }
        assert read == wanted, row["file"]


@pytest.mark.parametrize(
    ("name", "code", "count"),
    [
        ("formats/yahoo-classic-a.csv", "null_row", 14),
        ("formats/dukascopy-gmt-b.csv", "weekend_filler", 44),
        ("formats/dukascopy-local-a.csv", "weekend_filler", 83),
        ("formats/tab-lost-decimal-point.csv", "lost_decimal_point", 11),
        ("formats/european-semicolon-decimal-comma.csv", "price_outside_range", 11),
        ("history/btcusdt-h1-cryptodatadownload.csv", "duplicate_time", 4),
    ],
)
def test_faults_of_real_exports_are_counted(barq, real_data, name, code, count):
    warnings = json.loads(barq("data", real_data / name, "--json").stdout)["warnings"]
    assert [(warning["count"], len(warning["lines"])) for warning in warnings if warning["code"] == code] == [
        (count, count)
    ]
    assert "data.strict" in barq("data", real_data / name, "--strict", status=2).stderr


def test_indicators_match_ta_lib(barq, write_bars, tmp_path):
    file = write_bars(tmp_path / "bars.csv", 3000)
    barq("data", file, "--set", "features.set=[rsi, cci, atr, macd]", "--features", tmp_path / "features.csv")
    ours = np.genfromtxt(tmp_path / "features.csv", delimiter=",", names=True)
    bars = np.genfromtxt(file, delimiter=",", names=True)
    high, low, close = (np.ascontiguousarray(bars[name]) for name in ("high", "low", "close"))
    line, signal, _ = talib.MACD(close, 12, 26, 9)
    basis_point = close / 10_000
    theirs = {
        "rsi": talib.RSI(close, 14),
        "cci": talib.CCI(high, low, close, 14),
        "atr": talib.ATR(high, low, close, 14) / basis_point,
        "macd": line / basis_point,
        "macd_signal": signal / basis_point,
    }
    assert len(ours) == 3000 - 318
    for name, values in theirs.items():
        np.testing.assert_allclose(
            ours[name], values[318:], rtol=0, atol=1e-6 * np.nanmax(np.abs(values)), err_msg=name
        )


def test_the_starter_takes_its_spread_from_the_training_part(barq, write_bars, tmp_path):
    header, *lines = write_bars(tmp_path / "bars.csv", 1000).read_text().splitlines()
    rows = (f"{line},{20 if row < 400 else 70}\n" for row, line in enumerate(lines))
    (tmp_path / "bars.csv").write_text(f"{header},spread\n" + "".join(rows))
    for options, points in (([], 20), (["--set", "split.test=0.05", "--set", "split.validation=0.05"], 70)):
        starter = barq("init", tmp_path / "bars.csv", *options).stdout
        assert float(starter.split("min_spread:")[1].split()[0]) == pytest.approx(points * 1e-5)


def test_the_starter_names_the_unused_numeric_columns(barq, write_bars, tmp_path):
    header, *lines = write_bars(tmp_path / "bars.csv", 300).read_text().splitlines()
    rows = (f"{row},{line},X,0.5,up,{row or 'NaN'}\n" for row, line in enumerate(lines))
    (tmp_path / "bars.csv").write_text(f",{header},symbol,mood,note,a: #b\n" + "".join(rows))
    (tmp_path / "starter.yaml").write_text(starter := barq("init", tmp_path / "bars.csv").stdout)
    (line,) = (line for line in starter.splitlines() if "extra:" in line)
    assert yaml.safe_load(f"[{line.split('close: ')[1]}]") == ["mood", "a: #b"]
    barq("check", tmp_path / "starter.yaml")


def test_keys_settle_an_ambiguous_file_and_reach_the_starter(barq, tmp_path):
    file = tmp_path / "odd: #1.csv"
    rows = (f'01/02/2024 {minute // 60}:{minute % 60:02},"1,234","1,240","1,230","1,235"\n' for minute in range(300))
    file.write_text("when,a,b,c,d\n" + "".join(rows))
    settings = ["--set", "data.columns={open: a, high: b, low: 4, close: d}"]
    assert "data.decimal" in barq("data", file, *settings, status=2).stderr
    settings += ["--set", "data.decimal=comma"]
    assert "data.time_format" in barq("data", file, *settings, status=2).stderr
    settings += ["--set", "data.time_format=day_first", "--set", "data.time_zone=+02:00"]
    read = json.loads(barq("data", file, *settings, "--json").stdout)["read"]
    assert (read["first_time"], read["first_open"]) == ("2024-01-31T22:00:00", 1.234)

    scenario = tmp_path / "starter.yaml"
    scenario.write_text(barq("init", file, *settings).stdout)
    resolved = barq("check", scenario).stdout
    assert all(text in resolved for text in ("day_first", "+02:00", "decimal: comma", "odd: #1.csv"))


def test_written_bars_replace_no_file_unasked(barq, write_bars, tmp_path):
    file = write_bars(tmp_path / "m1.csv", 600, minutes=1)
    hourly = tmp_path / "h1.csv"
    command = ("data", file, "--set", "data.resample=H1", "--set", "data.to=2020-01-06 04:00", "--write", hourly)
    barq(*command)
    assert json.loads(barq("data", hourly, "--json").stdout)["bars"] == 5
    assert "--force" in barq(*command, status=2).stderr
    barq(*command, "--force")
    assert "being read" in barq("data", file, "--write", file, "--force", status=2).stderr


def test_the_starter_scenario_runs(barq, write_bars, tmp_path):
    scenario = tmp_path / "starter.yaml"
    scenario.write_text(barq("init", write_bars(tmp_path / "bars.csv", 22)).stdout)
    quick = ("--set", "training.updates=5", "--set", "seeds=1", "--set", "network.encoder=mlp")
    barq("run", scenario, "--out", tmp_path / "run", *quick)
    assert json.loads((tmp_path / "run" / "summary.json").read_text())["split"]["test"]["bars"] == 4
