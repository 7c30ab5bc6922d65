"use strict";
// The page's look for dygraphs: a legend that hides lines, a tip that follows the pointer, and bars.

const themeStyle = getComputedStyle(document.documentElement);
const colour = (name) => themeStyle.getPropertyValue(`--${name}`).trim();
const palette = ["agent", "amber", "buy", "violet", "sell", "teal", "flat"];
const nthColour = (index) => colour(palette[index % palette.length]);

// dygraphs' own model takes every touch, and a phone could then not scroll past a chart.
const { mousedown, dblclick, willDestroyContextMyself } = Dygraph.defaultInteractionModel;
const mouseZoom = { mousedown, dblclick, willDestroyContextMyself };

// Where many points share a pixel, the canvas's own mitred corners stick out as spikes that are not in the data.
function roundLinePlotter(plot) {
  plot.drawingContext.lineJoin = "round";
  Dygraph.Plotters.linePlotter(plot);
}

function legendButton(line, toggle) {
  const swatch = element("i");
  swatch.style.background = line.color;
  const button = element("button", {}, swatch, line.title ?? line.name);
  button.setAttribute("aria-pressed", true);
  button.onclick = () => {
    const shown = button.getAttribute("aria-pressed") === "false";
    button.setAttribute("aria-pressed", shown);
    toggle(shown);
  };
  return button;
}

/**
 * Draws `rows` of [x, y...] in the figure `id`. Each of `lines` is a name with dygraphs' options for one series;
 * the legend shows its `title` if it has one, and an `unlisted` one stays out of it.
 * `x` and `y` format values, `tip` may give the lines of a row's tip, and the rest are dygraphs' options.
 */
function chart(id, rows, lines, { x = plain, y = plain, tip, xAxis = {}, yAxis = {}, ...options } = {}) {
  const area = element("div", { className: "chart" });
  const tipBox = element("div", { className: "tip", hidden: true });
  const legend = element("div", { className: "legend" });
  byId(id).append(legend, element("div", { className: "plot" }, area, tipBox));

  function showTip(event, at, points, row) {
    const known = points.filter((point) => Number.isFinite(point.yval));
    tipBox.textContent = [x(at), ...(tip?.(row) ?? known.map((point) => `${point.name}: ${y(point.yval)}`))].join("\n");
    tipBox.hidden = false;
    const pointer = graph.toDomXCoord(at);
    const left = pointer > area.clientWidth / 2 ? pointer - tipBox.offsetWidth - 12 : pointer + 12;
    tipBox.style.left = `${Math.max(0, Math.min(left, area.clientWidth - tipBox.offsetWidth))}px`;
  }

  const graph = new Dygraph(area, rows, {
    labels: ["x", ...lines.map((line) => line.name)],
    series: Object.fromEntries(lines.map(({ name, title, unlisted, ...style }) => [name, style])),
    legend: "never",
    labelsUTC: true,
    interactionModel: {},
    plotter: [Dygraph.Plotters.fillPlotter, roundLinePlotter],
    strokeWidth: 1.5,
    gridLineColor: colour("line"),
    gridLineWidth: 1,
    axisLineColor: colour("line"),
    axisLabelFontSize: 11,
    yRangePad: 8,
    highlightCallback: showTip,
    unhighlightCallback: () => (tipBox.hidden = true),
    axes: {
      x: { drawGrid: false, pixelsPerLabel: 60, ...xAxis },
      y: { axisLabelWidth: 52, pixelsPerLabel: 28, axisLabelFormatter: (value) => plain(value), ...yAxis },
    },
    ...options,
  });
  const buttons = lines.flatMap((line, index) =>
    line.unlisted ? [] : [legendButton(line, (shown) => graph.setVisibility(index, shown))]);
  if (buttons.length > 1) legend.append(...buttons);
  else legend.remove();
  return graph;
}

/** A dashed upright line at `x`, for an underlayCallback. Its label stands on the side nearer the middle. */
function drawMarker(context, area, graph, x, label = "") {
  const at = Math.round(graph.toDomXCoord(x)) + 0.5;
  if (at < area.x || at > area.x + area.w) return;
  context.save();
  context.strokeStyle = context.fillStyle = colour("faint");
  context.setLineDash([4, 3]);
  context.lineWidth = 1;
  context.beginPath();
  context.moveTo(at, area.y);
  context.lineTo(at, area.y + area.h);
  context.stroke();
  const onLeft = at > area.x + area.w / 2;
  context.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  context.textAlign = onLeft ? "right" : "left";
  context.fillText(label, at + (onLeft ? -5 : 5), area.y + 12);
  context.restore();
}

/** A bar for each of `names`, red where `isLoss` says so. The other options are those of chart(). */
function barChart(id, names, values, { what, isLoss = (index) => values[index] < 0, ...options }) {
  function plotter({ drawingContext: context, dygraph: graph, points }) {
    const width = Math.min(0.78 * (graph.toDomXCoord(1) - graph.toDomXCoord(0)), 56);
    for (const point of points) {
      context.fillStyle = colour(isLoss(point.xval) ? "sell" : "buy");
      context.fillRect(point.canvasx - width / 2, point.canvasy, width, graph.toDomYCoord(0) - point.canvasy);
    }
  }
  function ticker(low, high, pixels) {
    const labelWidth = 14 + 7 * Math.max(...names.map((name) => name.length));
    const every = Math.ceil(names.length / Math.max(1, Math.floor(pixels / labelWidth)));
    return names.map((label, v) => ({ v, label })).filter(({ v }) => v % every === 0);
  }
  return chart(id, values.map((value, index) => [index, value]), [{ name: what, color: colour("ink") }], {
    x: (index) => names[index],
    y: twoPlaces,
    xAxis: { ticker },
    dateWindow: [-0.6, names.length - 0.4],
    includeZero: true,
    plotter,
    ...options,
  });
}
