"use strict";
// Equity, drawdown and price, on one time axis that zooms together.

const comparisonStyles = {
  informed: { color: "violet" },
  buy_and_hold: { color: "amber" },
  short: { color: "sell" },
  random: { color: "teal" },
  trend: { color: "buy" },
  flat: { color: "flat", strokePattern: [4, 3] },
};

/** Fills between `low` and `high`, for an underlayCallback. */
function drawBand(context, graph, times, low, high, fill) {
  const [first, last] = visiblePoints(graph, times);
  context.beginPath();
  for (let i = first; i <= last; ++i) context.lineTo(graph.toDomXCoord(times[i]), graph.toDomYCoord(high[i]));
  for (let i = last; i >= first; --i) context.lineTo(graph.toDomXCoord(times[i]), graph.toDomYCoord(low[i]));
  context.fillStyle = fill;
  context.fill();
}

/** The first and last points in view, with one more on each side. */
function visiblePoints(graph, times) {
  const [from, to] = graph.xAxisRange();
  const beyond = times.findIndex((time) => time > to);
  return [Math.max(times.findIndex((time) => time >= from) - 1, 0), beyond < 0 ? times.length - 1 : beyond];
}

/** Tints each column of pixels by the mean position of the bars that fall in it. */
function shadePositions(context, area, graph, times, timeline) {
  const width = Math.max(Math.ceil(area.w), 1);
  const sums = new Float64Array(width);
  const counts = new Float64Array(width);
  const pixelOf = (time) => Math.min(Math.max(Math.floor(graph.toDomXCoord(time) - area.x), 0), width - 1);
  const [first, last] = visiblePoints(graph, times);
  for (let i = first + 1; i <= last; ++i) {
    const from = pixelOf(times[i - 1]);
    for (let pixel = from, to = Math.max(pixelOf(times[i]), from + 1); pixel < to; ++pixel) {
      sums[pixel] += (timeline.long[i] - timeline.short[i]) / 100;
      counts[pixel] += 1;
    }
  }
  const [long, short] = [colour("buy"), colour("sell")];
  context.save();
  sums.forEach((sum, pixel) => {
    if (sum === 0) return;
    context.globalAlpha = (0.22 * Math.abs(sum)) / counts[pixel];
    context.fillStyle = sum > 0 ? long : short;
    context.fillRect(area.x + pixel, area.y, 1, area.h);
  });
  context.restore();
}

/** Marks where each fold after the first starts, as far as there is room to tell them apart. */
function markFolds(context, area, graph, starts) {
  const pixelOf = (fold) => graph.toDomXCoord(1000 * starts[fold]);
  const room = (pixelOf(starts.length - 1) - pixelOf(0)) / (starts.length - 1);
  if (room < 6) return;
  for (let fold = 1; fold < starts.length; ++fold) drawMarker(context, area, graph, 1000 * starts[fold]);
}

function positionText({ stride, long, short }, point) {
  if (stride > 1) return `long ${long[point]}%, short ${short[point]}% of ${stride} bars`;
  return long[point] ? "long" : short[point] ? "short" : "flat";
}

/** `picker` is the bar whose outlook is shown, if there is one: a click moves it, and the price chart marks it. */
function showTimeline({ timeline, traders, setup, folds, symbols }, picker) {
  byId("results").hidden = timeline.equity.length < 2;
  if (byId("results").hidden) return;
  let seconds = 0;
  const times = timeline.time_steps.map((step) => 1000 * (seconds += step));
  const rowsOf = (series) => times.map((time, point) => [time, ...series.map((values) => values[point])]);
  if (timeline.stride > 1) {
    byId("thinning").textContent = `A point stands for ${whole(timeline.stride)} bars; equity.csv has them all.`;
  }
  if (folds) byId("fold-note").textContent = "A dashed upright line on the equity starts a fold.";

  const graphs = [];
  function followZoom(source, isFirstDraw) {
    if (isFirstDraw) return;
    const range = source.xAxisRange();
    for (const graph of graphs) {
      if (String(graph.xAxisRange()) !== String(range)) graph.updateOptions({ dateWindow: range });
    }
  }
  const shared = {
    x: (time) => timeText(time / 1000),
    xAxis: { ticker: Dygraph.dateTicker, axisLabelFormatter: Dygraph.dateAxisLabelFormatter, pixelsPerLabel: 70 },
    interactionModel: mouseZoom,
    drawCallback: followZoom,
    clickCallback: (event, time) => picker?.pickNearest(time / 1000),
  };
  // A band's edges are also lines without a stroke, so that the axis makes room for them.
  const edge = (name) => ({ name, color: colour("agent"), strokeWidth: 0, highlightCircleSize: 0, unlisted: true });

  const { seeds, others } = timeline;
  const comparisons = others.map(({ name }) => {
    const style = comparisonStyles[name] ?? comparisonStyles.flat;
    return { name: words(name), strokeWidth: 1, ...style, color: colour(style.color) };
  });
  const own = { name: traders[0].name, color: colour("agent"), strokeWidth: 2 };
  const seedEdges = seeds ? [{ ...edge("range of seeds"), color: `${colour("agent")}40`, unlisted: false }, edge("best seed")] : [];
  const equities = [timeline.equity, ...(seeds ? [seeds.low, seeds.high] : []), ...others.map((other) => other.equity)];
  graphs.push(chart("equity", rowsOf(equities), [own, ...seedEdges, ...comparisons], {
    ...shared,
    tip: (point) => [
      `${own.name}: ${twoPlaces(timeline.equity[point])}`,
      ...(seeds ? [`seeds: ${twoPlaces(seeds.low[point])} to ${twoPlaces(seeds.high[point])}`] : []),
      ...others.map((other) => `${words(other.name)}: ${twoPlaces(other.equity[point])}`),
    ],
    underlayCallback: (context, area, graph) => {
      if (seeds && graph.visibility()[1]) drawBand(context, graph, times, seeds.low, seeds.high, `${colour("agent")}30`);
      if (folds) markFolds(context, area, graph, folds.starts);
    },
  }));

  const falls = timeline.drawdown.map((fall) => -fall);
  graphs.push(chart("drawdown", rowsOf([falls]), [{ name: "drawdown", color: colour("sell") }], {
    ...shared,
    y: finePercent,
    yAxis: { axisLabelFormatter: (value) => finePercent(value), pixelsPerLabel: 28 },
    strokeWidth: 1,
    fillGraph: true,
  }));

  byId(symbols ? "price" : "exposure").hidden = true;
  if (symbols) {
    const sides = [{ name: "long", color: colour("buy") }, { name: "short", color: colour("sell") }];
    graphs.push(chart("exposure", rowsOf([timeline.long, timeline.short.map((share) => -share)]), sides, {
      ...shared,
      y: wholePercent,
      yAxis: { axisLabelFormatter: (value) => wholePercent(value) },
      strokeWidth: 1,
      fillGraph: true,
    }));
    return;
  }

  const price = priceFormat(setup.point);
  const { close, close_low: low, close_high: high } = timeline;
  const closeLine = { name: "close", color: colour("ink"), strokeWidth: 1, showInRangeSelector: true };
  const priceGraph = chart("price", rowsOf(low ? [close, low, high] : [close]), low ? [closeLine, edge("low"), edge("high")] : [closeLine], {
    ...shared,
    tip: (point) => [`close: ${price(close[point])}`, positionText(timeline, point)],
    showRangeSelector: true,
    rangeSelectorHeight: 30,
    rangeSelectorPlotStrokeColor: colour("faint"),
    rangeSelectorPlotFillColor: "",
    rangeSelectorForegroundStrokeColor: colour("faint"),
    rangeSelectorVeilColour: `${colour("card")}b0`,
    underlayCallback: (context, area, graph) => {
      shadePositions(context, area, graph, times, timeline);
      if (low) drawBand(context, graph, times, low, high, `${colour("ink")}50`);
      if (picker) drawMarker(context, area, graph, 1000 * picker.time(), "picked bar");
    },
  });
  graphs.push(priceGraph);
  picker?.onChange(() => priceGraph.updateOptions({}));
}
