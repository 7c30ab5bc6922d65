"use strict";
// Round trips, their costs, and profit by the calendar.

function showTradeProfits({ first, width, counts }) {
  const edge = (bin) => significant((first + bin) * width);
  const names = counts.map((count, bin) => {
    if (bin === 0) return `below ${edge(1)}`;
    return bin === counts.length - 1 ? `from ${edge(bin)}` : `${edge(bin)} to ${edge(bin + 1)}`;
  });
  function ticker(low, high, pixels) {
    const every = [1, 2, 5, 10].find((step) => (step * pixels) / counts.length > 50) ?? 20;
    return counts.flatMap((count, bin) => ((first + bin) % every === 0 ? [{ v: bin - 0.5, label: edge(bin) }] : []));
  }
  barChart("trade-profits", names, counts, {
    what: "trades",
    isLoss: (bin) => first + bin < 0,
    y: whole,
    xAxis: { ticker },
    yAxis: { axisLabelFormatter: (count) => (Number.isInteger(count) ? whole(count) : "") },
  });
}

function showTrades({ trades, traders, setup, symbols }) {
  byId("trades").hidden = trades.count === 0;
  if (byId("trades").hidden) return;

  if (trades.histogram) showTradeProfits(trades.histogram);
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

  byId("sides").append(table([
    column("Side", "name"),
    column("Net profit", "net_profit", twoPlaces),
    column("Trades", "trades", whole),
    column("Won", "win_rate", wholePercent),
    column("Net profit a trade", (side) => (side.trades > 0 ? side.net_profit / side.trades : null), twoPlaces),
    column("Costs", "costs", twoPlaces),
  ], trades.sides));

  if (trades.rows.length < trades.count) {
    byId("trades-note").textContent =
      `The ${whole(trades.rows.length)} largest wins and losses of ${whole(trades.count)} trades; trades.csv has them all.`;
  }
  const price = priceFormat(setup.point);
  byId("trade-list").append(table([
    column("Entry", "entry", timeText),
    ...(symbols ? [column("Symbol", "symbol")] : []),
    column("Side", "side"),
    column("Net profit", "profit", twoPlaces),
    column("Costs", "costs", twoPlaces),
    column("Units", "units", plain),
    column("Entry price", "entry_price", price),
    column("Exit price", "exit_price", price),
    column("Exit", "exit", timeText),
    column("Closed by", "reason", words),
  ], trades.rows));
}

function showCalendar({ calendar, trades, folds }) {
  byId("calendar").hidden = trades.count === 0;
  if (byId("calendar").hidden) return;
  const what = "profit";
  const hours = calendar.by_hour.map((profit, hour) => String(hour).padStart(2, "0"));
  barChart("by-hour", hours, calendar.by_hour, { what, x: (hour) => `${hours[hour]}:00 to ${hours[hour]}:59` });
  barChart("by-weekday", ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], calendar.by_weekday, { what });
  byId("by-fold").hidden = !folds;
  if (folds) {
    const x = (fold) => `fold ${fold}, from ${dayText(folds.starts[fold])}`;
    barChart("by-fold", folds.starts.map((start, fold) => String(fold)), folds.profits, { what, x });
  }
  byId("period-name").textContent = calendar.period;
  barChart("by-period", calendar.periods, calendar.by_period, { what });
}
