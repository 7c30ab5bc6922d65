"use strict";
// Round trips, their costs, and profit by the calendar.

function showTrades({ trades, traders, setup }) {
  byId("trades").hidden = trades.count === 0;
  if (byId("trades").hidden) return;

  if (trades.histogram) {
    const { first, width, counts } = trades.histogram;
    const edge = (bin) => (first + bin) * width;
    const brief = numberFormat({ maximumSignificantDigits: 2 });
    const binName = (bin) => {
      if (bin === 0) return `below ${significant(edge(1))}`;
      return bin === counts.length - 1 ? `from ${significant(edge(bin))}` : `${significant(edge(bin))} to ${significant(edge(bin + 1))}`;
    };
    barChart("trade-profits", counts.map((count, bin) => brief(edge(bin + 0.5))), counts, {
      what: "trades",
      y: whole,
      tipNames: counts.map((count, bin) => binName(bin)),
      isLoss: (bin) => first + bin < 0,
    });
  }

  const [own] = traders;
  fillFacts("costs", [
    ["Profit before costs", twoPlaces(own.net_profit + own.costs)],
    ["Spread", twoPlaces(-own.spread)],
    ["Commission", twoPlaces(-own.commission)],
    ["Slippage", twoPlaces(-own.slippage)],
    ["Swap", twoPlaces(-own.swap)],
    ["Net profit", twoPlaces(own.net_profit)],
    ["Net profit a trade", twoPlaces(own.net_profit / own.trades)],
  ]);

  if (trades.rows.length < trades.count) {
    byId("trades-note").textContent =
      `The ${whole(trades.rows.length)} largest wins and losses of ${whole(trades.count)} trades; trades.csv has them all.`;
  }
  const price = priceFormat(setup.point);
  byId("trade-list").append(table([
    column("Entry", "entry", timeText),
    column("Exit", "exit", timeText),
    column("Side", "side"),
    column("Units", "units", plain),
    column("Entry price", "entry_price", price),
    column("Exit price", "exit_price", price),
    column("Closed by", "reason", words),
    column("Costs", "costs", twoPlaces),
    column("Net profit", "profit", twoPlaces),
  ], trades.rows));
}

function showCalendar({ calendar, trades }) {
  byId("calendar").hidden = trades.count === 0;
  if (byId("calendar").hidden) return;
  const what = "profit";
  const hours = calendar.by_hour.map((profit, hour) => String(hour).padStart(2, "0"));
  barChart("by-hour", hours, calendar.by_hour, { what, tipNames: hours.map((hour) => `${hour}:00 to ${hour}:59`) });
  barChart("by-weekday", ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], calendar.by_weekday, { what });
  byId("period-name").textContent = calendar.period;
  barChart("by-period", calendar.periods, calendar.by_period, { what });
}
