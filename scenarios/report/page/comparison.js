"use strict";
// The page of barq compare.

/** Money where all runs start with the same, else each one's gain on its start. */
function showCurves(names, curves) {
  const inMoney = curves.every(({ equity }) => equity[0] === curves[0].equity[0]);
  if (!inMoney) byId("equity-title").textContent = "Return after costs";
  const rows = new Map();
  curves.forEach(({ times, equity }, run) =>
    times.forEach((time, point) => {
      if (!rows.has(time)) rows.set(time, [new Date(1000 * time), ...curves.map(() => null)]);
      rows.get(time)[run + 1] = inMoney ? equity[point] : equity[point] / equity[0] - 1;
    }));
  const lines = names.map((name, run) => ({ name: `${run + 1}. ${name}`, color: nthColour(run) }));
  chart("equity", [...rows.values()].sort((a, b) => a[0] - b[0]), lines, {
    x: (milliseconds) => timeText(milliseconds / 1000),
    y: inMoney ? twoPlaces : percent,
    yAxis: inMoney ? {} : { axisLabelFormatter: (value) => finePercent(value) },
    connectSeparatedPoints: true,
    interactionModel: mouseZoom,
  });
}

const comparison = JSON.parse(byId("data").textContent);
const [heading, ...figures] = comparison.figures;
const columns = heading.map((title, index) => column(title, (row) => row[index]));
byId("warnings").append(...comparison.warnings.map((message) => element("li", {}, message)));
showCurves(heading.slice(1), comparison.curves);
byId("figures").append(table(columns, figures));
byId("settings").append(comparison.settings.length ? table(columns, comparison.settings) : element("p", {}, "None."));
document.body.dataset.drawn = "yes";
