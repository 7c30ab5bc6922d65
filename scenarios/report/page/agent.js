"use strict";
// Learning curves, the outlook at one bar, and calibration.

const actionNames = ["buy", "sell", "flat"];
const positionNames = { buy: "long", sell: "short", flat: "flat" };
const numberAxis = (format) => ({ axisLabelFormatter: (value) => format(value) });

/** One chart of every agent's `key` points, which need not share their updates. */
function curveChart(id, curves, key, names, style) {
  const updates = [...new Set(curves.flatMap((curve) => curve[key].map(([update]) => update)))].sort((a, b) => a - b);
  byId(id).hidden = updates.length === 0;
  if (byId(id).hidden) return;
  const lookups = curves.map((curve) => new Map(curve[key]));
  const rows = updates.map((update) => [update, ...lookups.map((lookup) => lookup.get(update) ?? null)]);
  const lines = curves.map((curve, index) => ({ name: `line ${index}`, title: names[index], color: nthColour(index), ...style(curve) }));
  const format = key === "loss" ? significant : twoPlaces;
  chart(id, rows, lines, {
    x: (update) => `update ${whole(update)}`,
    tip: (row) => names.flatMap((name, index) => (rows[row][index + 1] === null ? [] : [`${name}: ${format(rows[row][index + 1])}`])),
    xAxis: numberAxis(plain),
    xRangePad: 12,
    connectSeparatedPoints: true,
  });
}

function showLearning({ training, setup }) {
  const { curves, count } = training;
  byId("learning").hidden = !curves.some((curve) => curve.loss.length > 0);
  if (byId("learning").hidden) return;
  if (curves.length < count) {
    byId("learning-note").textContent = `The last ${curves.length} of ${whole(count)} agents; training.csv has them all.`;
  }
  const names = curves.map((curve) =>
    `${setup.folds > 1 ? `fold ${curve.fold} ` : ""}${curve.symbol} seed ${curve.index}${curve.diverged ? " (diverged)" : ""}`.replace("  ", " ").trim());
  const markChosen = (curve) => ({
    drawPoints: true,
    drawPointCallback: (graph, name, context, x, y, color, size, row) => {
      if (graph.getValue(row, 0) === curve.chosen && !curve.diverged) Dygraph.Circles.DEFAULT(graph, name, context, x, y, color, 4.5);
    },
  });
  curveChart("loss", curves, "loss", names, () => ({ pointSize: 2 }));
  curveChart("validation", curves, "validation", names, markChosen);
}

/** The slider that chooses among the bars whose outlook the page holds; null where it holds none. */
function barPicker(policy) {
  const glimpses = policy?.glimpses ?? [];
  if (glimpses.length === 0) return null;
  const slider = Object.assign(byId("bar"), { max: glimpses.length - 1 });
  slider.value = glimpses.length >> 1;
  return {
    glimpse: () => glimpses[slider.valueAsNumber],
    time: () => glimpses[slider.valueAsNumber].time,
    onChange: (listener) => slider.addEventListener("input", listener),
    pickNearest(time) {
      const distances = glimpses.map((glimpse) => Math.abs(glimpse.time - time));
      slider.value = distances.indexOf(Math.min(...distances));
      slider.dispatchEvent(new Event("input"));
    },
  };
}

function showDistribution(policy, picker) {
  const { vmin, vmax, atoms, share_unit: unit } = policy;
  const rows = () => Array.from({ length: atoms }, (unused, atom) =>
    [vmin + (atom * (vmax - vmin)) / (atoms - 1), ...picker.glimpse().actions.map((each) => unit * each.probabilities[atom])]);
  const graph = chart("distribution", rows(), actionNames.map((name) => ({ name, color: colour(name) })), {
    x: (value) => `return ${significant(value)}`,
    y: finePercent,
    xAxis: numberAxis(plain),
    yAxis: numberAxis(finePercent),
    xRangePad: 16,
    yRangePad: 18,
    includeZero: true,
    fillGraph: true,
    fillAlpha: 0.1,
    drawPoints: atoms <= 64,
    underlayCallback: (context, area, drawn) => {
      drawMarker(context, area, drawn, vmin, `Vmin ${significant(vmin)}`);
      drawMarker(context, area, drawn, vmax, `Vmax ${significant(vmax)}`);
    },
  });
  picker.onChange(() => graph.updateOptions({ file: rows() }));
}

function showAttention(policy, picker) {
  const { heads, share_unit: unit } = policy;
  const steps = heads > 0 ? picker.glimpse().attention.length / heads : 0;
  byId("attention").hidden = steps === 0;
  if (steps === 0) return;
  const lines = Array.from({ length: heads }, (unused, head) => ({ name: `head ${head}`, color: nthColour(head) }));
  const rows = () => Array.from({ length: steps }, (unused, step) =>
    [step + 1 - steps, ...lines.map((line, head) => unit * picker.glimpse().attention[head * steps + step])]);
  const graph = chart("attention", rows(), lines, {
    x: (step) => `${counted(Math.abs(step), "bar")} back`,
    y: finePercent,
    xAxis: numberAxis((step) => (Number.isInteger(step) ? whole(-step) : "")),
    yAxis: numberAxis(finePercent),
    xRangePad: 12,
    includeZero: true,
    drawPoints: steps <= 64,
    pointSize: 2,
  });
  picker.onChange(() => graph.updateOptions({ file: rows() }));
}

function showOutlook({ policy }, picker) {
  byId("outlook").hidden = !picker;
  if (!picker) return;
  byId("outlook-note").textContent =
    `Move the slider, or click a chart, to pick one of ${counted(policy.glimpses.length, "sampled bar")}` +
    `${policy.symbol && ` of ${policy.symbol}`}. ` +
    `Returns are in reward units at gamma ${policy.gamma}, averaged over ${counted(policy.seeds, "seed")}; ` +
    `the choice rule is ${policy.choice}.`;
  const columns = [
    column("Action", "name"),
    column("Mean", "mean", significant),
    column(`Worst ${finePercent(policy.cvar_alpha)}`, "cvar", significant),
    column("Chance of a gain", "gain", wholePercent),
  ];
  function describe() {
    const { time, position, action, actions } = picker.glimpse();
    byId("bar-name").textContent = `${timeText(time)}: was ${positionNames[position]}, chose ${action}`;
    const rows = actions.map((figures, index) => ({ name: actionNames[index], ...figures }));
    byId("scores").replaceChildren(table(columns, rows, (row) => row.name === action));
  }
  describe();
  picker.onChange(describe);
  showDistribution(policy, picker);
  showAttention(policy, picker);
}

function showCalibration({ policy }) {
  byId("calibration").hidden = !policy;
  if (!policy) return;
  const { levels, coverage, samples, clipped, atoms_in_use: inUse } = policy.calibration;
  const ends = (mass) => `${percent(mass.low)} below, ${percent(mass.high)} above`;
  fillFacts("support", [
    ["Vmin to Vmax", `${significant(policy.vmin)} to ${significant(policy.vmax)}`],
    ["Atoms", `${policy.atoms}, ${significant((policy.vmax - policy.vmin) / (policy.atoms - 1))} apart`],
    samples > 0 && ["Atoms that hold 99% of the mass", whole(inUse)],
    policy.clipped_targets && ["Training targets clipped", ends(policy.clipped_targets)],
    samples > 0 && ["Realised returns outside", ends(clipped)],
    ["Realised returns compared", whole(samples)],
  ]);
  byId("coverage").hidden = samples === 0;
  if (samples === 0) return;
  const rows = [[0, null, 0], ...levels.map((level, index) => [level, coverage[index], level]), [1, null, 1]];
  chart("coverage", rows, [
    { name: "realised", color: colour("agent"), drawPoints: true, pointSize: 3 },
    { name: "ideal", color: colour("flat"), strokeWidth: 1, strokePattern: [4, 3] },
  ], {
    x: (level) => `${finePercent(level)} quantile`,
    y: percent,
    xAxis: numberAxis(wholePercent),
    yAxis: numberAxis(wholePercent),
    xRangePad: 16,
  });
}
