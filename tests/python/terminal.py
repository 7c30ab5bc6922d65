"""A stand-in for MetaTrader 5: one chart, a strict broker and ONNX Runtime. tests/terminal holds its MQL5 side."""

import ctypes
import itertools
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd

HEADERS = Path(__file__).resolve().parents[1] / "terminal"
PERIODS = {"M15": 15, "H1": 16385}
DONE, PLACED, REJECTED, TIMEOUT, BAD_VOLUME, BAD_STOPS, NO_CHANGES = 10009, 10008, 10006, 10012, 10014, 10016, 10025
RATES = np.dtype(
    {
        "names": ["time", "open", "high", "low", "close", "volume", "spread", "real_volume"],
        "formats": ["i8", "f8", "f8", "f8", "f8", "i8", "i4", "i8"],
    },
    align=True,
)
copies = itertools.count()


class Request(ctypes.Structure):
    _fields_ = (
        ("function", ctypes.c_char_p),
        ("text", ctypes.c_char_p),
        ("numbers", ctypes.c_double * 4),
        ("arrays", ctypes.c_void_p * 4),
    )


def compile_expert(folder):
    """Compiles the folder's .mq5 as C++, with only the two directives that C++ lacks rewritten."""
    (source,) = folder.glob("*.mq5")
    text = re.sub(r"^#property .*", "", source.read_text("ascii"), flags=re.MULTILINE)
    text = re.sub(r'^#resource ("[^"]{1,63}") as uchar (\w+)\[\]$', r"Resource \2{\1};", text, flags=re.MULTILINE)
    warnings = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wno-missing-field-initializers", "-Werror"]
    # MQL5 ends a program that reads past an array or divides by zero.
    checks = ["-fsanitize=bounds,float-divide-by-zero", "-fsanitize-undefined-trap-on-error"]
    paths = ["-I", HEADERS, "-I", folder, "-include", "mql5.hpp", "-o", folder / "expert.so"]
    options = ["-std=c++20", "-shared", "-fPIC", "-fno-gnu-unique", "-Wno-unused-parameter", "-Wl,-Bsymbolic"]
    subprocess.run(["g++", *options, *warnings, *checks, *paths, "-x", "c++", "-"], input=text.encode(), check=True)


def read_rates(path):
    frame = pd.read_csv(path)
    frame["time"] = frame["time"].to_numpy().astype("datetime64[s]").astype(int)
    rates = np.zeros(len(frame), RATES)
    for name in set(RATES.names) & set(frame):
        rates[name] = frame[name]
    return rates


@dataclass
class Position:
    side: int
    lots: float
    entry: float = 1.0
    stop: float = 0.0
    target: float = 0.0
    magic: int = 0
    on_chart: bool = True
    entry_bar: int = 0
    exit_bar: int = 0
    exit: float = 0.0


@dataclass
class Terminal:
    folder: Path
    rates: np.ndarray
    hedging: bool = False
    period: str = "H1"
    digits: int = 5
    contract: float = 100000
    volume_step: float = 0.01
    volume_max: float = 1000
    stops_level: int = 0
    min_spread: float = 0.0
    commission_per_lot: float = 0.0
    balance: float = 10000
    oldest: int = 0  # The history starts at this bar.

    def __post_init__(self):
        self.point = 10.0**-self.digits
        self.positions, self.closed, self.log, self.requests = {}, [], [], []
        self.variables, self.flushed, self.shapes = {}, {}, {}
        self.tickets = itertools.count(1)
        self.answers = iter(())  # What the server says to the next requests, in place of DONE.
        self.late = []  # Orders that fill after the next tick.
        self.failure = None
        self.callback = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.POINTER(Request))(self.answer)

    def attach(self, **inputs):
        """Starts the expert afresh, as after a crash of the terminal. Gives whether OnInit succeeded."""
        self.expert = ctypes.CDLL(shutil.copy(self.folder / "expert.so", self.folder / f"{id(self)}-{next(copies)}.so"))
        self.variables = dict(self.flushed)
        ctypes.c_void_p.in_dll(self.expert, "terminal").value = ctypes.cast(self.callback, ctypes.c_void_p).value
        kinds = {bool: ctypes.c_bool, int: ctypes.c_int, float: ctypes.c_double}
        for name, value in {
            "_Point": self.point,
            "_Digits": self.digits,
            "_Period": PERIODS[self.period],
            **inputs,
        }.items():
            kinds[type(value)].in_dll(self.expert, name).value = value
        return self.event(self.expert.OnInit) == 0

    def event(self, handler):
        result = handler()
        if self.failure:
            raise self.failure
        return result

    def answer(self, pointer):
        request = pointer.contents
        self.arrays = request.arrays
        try:
            return getattr(self, request.function.decode())((request.text or b"").decode(), *request.numbers) or 0
        except Exception as failure:
            self.failure = failure
            return 0

    def play(self, bars):
        """Four ticks a bar. As barq assumes, the price first moves against the position."""
        for bar in bars:
            time, opening, high, low, close, _, spread, _ = self.rates[bar].item()
            self.bar, self.spread = bar, max(spread * self.point, self.min_spread)
            self.tick(time, opening, gaps=True)
            short = any(position.side < 0 and position.magic for position in self.positions.values())
            for step, bid in enumerate((high, low, close) if short else (low, high, close), 1):
                self.tick(time + 600 * step, bid)
        return self

    def tick(self, time, bid, gaps=False):
        self.time, self.bid = time, bid
        for ticket, position in list(self.positions.items()):
            quote = self.quote(-position.side)
            for level, way in ((position.stop, -position.side), (position.target, position.side)):
                if level and ticket in self.positions and way * (quote - level) >= -1e-9 * self.point:
                    self.close(ticket, quote if gaps else level)
        late, self.late = self.late, []
        self.event(self.expert.OnTick)
        for position in late:
            self.fill(position)

    def signals(self):
        found = (re.match(r"(\d+) signal: (\w+)", line) for line in self.log)
        pairs = [(int(match[1]), match[2]) for match in found if match]
        assert len(dict(pairs)) == len(pairs), "a bar was decided twice"
        return dict(pairs)

    # The broker

    def quote(self, side):
        return self.bid + (self.spread if side > 0 else 0)

    def profit(self, position, price):
        return position.side * (price - position.entry) * position.lots * self.contract

    def close(self, ticket, price):
        position = self.positions.pop(ticket)
        position.exit_bar, position.exit = self.bar, price
        self.balance += self.profit(position, price) - position.lots * self.commission_per_lot
        self.closed.append(position)

    def fill(self, position):
        assert self.hedging or not any(other.on_chart for other in self.positions.values()), "netted with another"
        self.balance -= position.lots * self.commission_per_lot
        self.positions[next(self.tickets)] = position

    def allows(self, side, stop, target):
        def is_valid(level, way):
            on_grid = abs(level / self.point - round(level / self.point)) < 1e-6
            return not level or (on_grid and way * (level - self.quote(-side)) > self.stops_level * self.point)

        return is_valid(stop, -side) and is_valid(target, side)

    def reply(self, kind, fault=None):
        code = fault or next(self.answers, DONE)
        self.requests.append((self.bar, kind, code))
        return code

    def order(self, side, magic, lots, price, stop, target):
        assert price == self.quote(side)
        steps = lots / self.volume_step
        fits = abs(steps - round(steps)) < 1e-9 and self.volume_step <= lots <= self.volume_max
        code = self.reply("open", BAD_VOLUME if not fits else None if self.allows(side, stop, target) else BAD_STOPS)
        position = Position(side, lots, price, stop, target, int(magic), entry_bar=self.bar)
        if code == DONE:
            self.fill(position)
        if code in (PLACED, TIMEOUT):
            self.late.append(position)
        return code

    def Buy(self, *request):
        return self.order(1, *request)

    def Sell(self, *request):
        return self.order(-1, *request)

    def PositionClose(self, _, ticket, *__):
        if (code := self.reply("close")) == DONE:
            self.close(ticket, self.quote(-self.positions[ticket].side))
        return code

    def PositionModify(self, _, ticket, stop, target, __):
        position = self.positions[ticket]
        same = (stop, target) == (position.stop, position.target)
        code = self.reply(
            "modify", NO_CHANGES if same else None if self.allows(position.side, stop, target) else BAD_STOPS
        )
        if code == DONE:
            position.stop, position.target = stop, target
        return code

    def info(self, name, *_):
        if name in ("SYMBOL_BID", "SYMBOL_ASK"):
            return self.quote(1 if name == "SYMBOL_ASK" else -1)
        if name == "ACCOUNT_EQUITY":
            return self.balance + sum(self.profit(one, self.quote(-one.side)) for one in self.positions.values())
        return {
            "SYMBOL_TRADE_TICK_SIZE": self.point,
            "SYMBOL_TRADE_TICK_VALUE": self.point * self.contract,
            "SYMBOL_TRADE_CONTRACT_SIZE": self.contract,
            "SYMBOL_TRADE_STOPS_LEVEL": self.stops_level,
            "SYMBOL_VOLUME_MIN": self.volume_step,
            "SYMBOL_VOLUME_MAX": self.volume_max,
            "SYMBOL_VOLUME_STEP": self.volume_step,
            "SERIES_SYNCHRONIZED": 1,
            "ACCOUNT_LOGIN": 1234567890,
            "ACCOUNT_MARGIN_MODE": 2 if self.hedging else 0,
        }[name]

    def PositionsTotal(self, *_):
        return len(self.positions)

    def PositionGetTicket(self, _, index, *__):
        ticket, self.selected = list(self.positions.items())[int(index)]
        return ticket

    def position(self, name, *_):
        if name == "POSITION_TYPE":
            return self.selected.side < 0
        fields = {"SYMBOL": "on_chart", "MAGIC": "magic", "PRICE_OPEN": "entry", "SL": "stop", "TP": "target"}
        return getattr(self.selected, fields[name.removeprefix("POSITION_")])

    # The chart and the terminal's own state

    def TimeCurrent(self, *_):
        return self.time

    def Bars(self, *_):
        return self.bar + 1 - self.oldest

    def iTime(self, _, shift, *__):
        return int(self.rates["time"][self.bar - int(shift)]) if shift < self.Bars() else 0

    def CopyRates(self, _, start, count, room, __):
        assert count <= room
        end = self.bar + 1 - int(start)
        part = self.rates[max(end - int(count), self.oldest) : end]
        ctypes.memmove(self.arrays[0], part.ctypes.data, part.nbytes)
        return len(part) or -1

    def GlobalVariableCheck(self, name, *_):
        return name in self.variables

    def GlobalVariableGet(self, name, *_):
        return self.variables[name]

    def GlobalVariableSet(self, name, value, *_):
        assert len(name) <= 63
        self.variables[name] = value

    def GlobalVariablesFlush(self, *_):
        self.flushed = dict(self.variables)

    def Print(self, text, *_):
        self.log.append(text)

    def OnnxCreateFromBuffer(self, file, *_):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(self.folder / file, options, providers=["CPUExecutionProvider"])
        self.ports = {"input": self.session.get_inputs(), "output": self.session.get_outputs()}
        return 1

    def set_shape(self, kind, index, size, *_):
        self.shapes[kind, index] = size
        return self.ports[kind][int(index)].shape == [size]

    def OnnxRun(self, _, *sizes):
        assert tuple(self.shapes.values()) == sizes
        arrays = [
            np.frombuffer((ctypes.c_double * int(n)).from_address(at)) for n, at in zip(sizes, self.arrays, strict=True)
        ]
        arrays[2][:], arrays[3][:] = self.session.run(None, {"bars": arrays[0], "state": arrays[1]})
        self.probabilities = arrays[3].copy()
        return True
