"use strict";
// What each symbol of a basket made, and when it was held.

/** A small picture of one symbol over time: its profit as a line, over the tint of the side that it held. */
function symbolStrip({ name, profits, sides }) {
  const [width, height] = [400, 48];
  const canvas = element("canvas", { width, height, className: "strip", role: "img", ariaLabel: `${name} over time` });
  const context = canvas.getContext("2d");
  const xOf = (point) => Math.round((width * point) / Math.max(profits.length - 1, 1));
  sides.forEach((side, point) => {
    context.globalAlpha = (0.4 * Math.abs(side)) / 100;
    context.fillStyle = colour(side > 0 ? "buy" : "sell");
    context.fillRect(xOf(point - 1), 0, xOf(point) - xOf(point - 1), height);
  });
  const [low, high] = [Math.min(...profits), Math.max(...profits)];
  Object.assign(context, { globalAlpha: 1, lineWidth: 2, strokeStyle: colour("ink") });
  profits.forEach((profit, point) => context.lineTo(xOf(point), height - 2 - ((height - 4) * (profit - low)) / (high - low || 1)));
  context.stroke();
  return canvas;
}

function showSymbols({ symbols }) {
  byId("symbols").hidden = !symbols;
  if (!symbols) return;
  const { rows, times, count } = symbols;
  const named = rows.slice(0, palette.length - 1);
  const rest = rows.slice(named.length);
  const series = named.map((row) => row.profits);
  if (rest.length > 0) series.push(times.map((time, point) => rest.reduce((sum, row) => sum + row.profits[point], 0)));
  const names = [...named.map((row) => row.name), `${whole(rest.length)} others`];
  // dygraphs writes its labels as markup and needs them distinct, so the symbols' names go only to the legend and tip.
  const lines = series.map((values, index) => ({ name: `line ${index}`, title: names[index], color: nthColour(index) }));
  chart("contributions", times.map((time, point) => [1000 * time, ...series.map((values) => values[point])]), lines, {
    x: (time) => timeText(time / 1000),
    xAxis: { ticker: Dygraph.dateTicker, axisLabelFormatter: Dygraph.dateAxisLabelFormatter, pixelsPerLabel: 70 },
    tip: (point) => series.map((values, index) => `${names[index]}: ${twoPlaces(values[point])}`),
  });

  if (rows.length < count) byId("symbols-cut").textContent = `The ${whole(rows.length)} largest of ${whole(count)}; summary.json has them all.`;
  byId("symbol-list").append(table([
    column("Symbol", "name"),
    column("Net profit", "net_profit", twoPlaces),
    column("Sharpe", "sharpe", twoPlaces),
    column("Trades", "trades", whole),
    column("Won", "win_rate", wholePercent),
    column("Exposure", "exposure", wholePercent),
    column("Costs", "costs", twoPlaces),
    column("Profit and side over time", (row) => row, symbolStrip),
  ], rows));
}
