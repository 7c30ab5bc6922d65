"""From a DataFrame to a verdict. The made-up market faintly follows a signal that is known a bar ahead."""

import barq
import numpy as np
import pandas as pd

random = np.random.default_rng(1)
count = 30_000
signal = np.convolve(random.normal(0, 0.5, count), np.ones(4))[:count]
close = 100 * np.exp(np.cumsum(np.r_[0, 1e-4 * signal[:-1]] + random.normal(0, 1e-3, count)))
frame = pd.DataFrame(
    {"open": np.r_[100, close[:-1]], "close": close, "signal": signal},
    index=pd.date_range("2021-01-01", periods=count, freq="h"),
)
frame["high"] = frame[["open", "close"]].max(axis=1) * 1.0003
frame["low"] = frame[["open", "close"]].min(axis=1) * 0.9997

settings = {
    "features": {"window": 4, "set": ["candle"], "extra": ["signal"]},
    "market": {"spread": 0.001},
    "network": {"encoder": "mlp", "hidden": [16], "width": 16, "head_width": 16},
    "training": {"updates": 600},
}
result = barq.run(settings, bars=frame)
print(result)
print(result.trades.tail())
if result.agent:
    print("Next:", result.agent.predict(frame).action)
