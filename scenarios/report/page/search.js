"use strict";
// A tune's heat maps and trials. Every figure here is from validation bars.

const mostHeatCells = 8;
const mostHeatMaps = 6;

/** A key's value as it was written, but with few digits where a search drew it. */
const valueText = (value) => (isNumeric(value) && /\.\d{7}/.test(value) ? String(+Number(value).toPrecision(3)) : value);

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Groups one key's values into the cells of an axis. Many numbers, as a random search draws, share cells. */
function heatAxis(rows, key) {
  const values = [...new Set(rows.map((row) => row.values[key]))].sort(compareValues);
  const perCell = values.length > mostHeatCells && values.every(isNumeric) ? Math.ceil(values.length / 5) : 1;
  const names = [];
  for (let first = 0; first < values.length; first += perCell) {
    const last = Math.min(first + perCell, values.length) - 1;
    names.push(last > first ? `${valueText(values[first])} to ${valueText(values[last])}` : valueText(values[first]));
  }
  const cells = new Map(values.map((value, index) => [value, Math.floor(index / perCell)]));
  return { names, cellOf: (row) => cells.get(row.values[key]) };
}

/** The median score for each pair of values. `down` may be undefined, for a search over one key. */
function heatMap(search, rows, across, down, scoreText) {
  const columns = heatAxis(rows, across);
  const lines = down === undefined ? { names: [""], cellOf: () => 0 } : heatAxis(rows, down);
  const cells = lines.names.map(() => columns.names.map(() => []));
  for (const row of rows) cells[lines.cellOf(row)][columns.cellOf(row)].push(row);
  const scoresOf = (trials) => trials.map((trial) => trial.score).filter(Number.isFinite);
  const scores = scoresOf(rows);
  const [lowest, highest] = [Math.min(...scores), Math.max(...scores)];

  // Red is a loss and green a gain, each deepest at its extreme.
  function tint(score) {
    const [nearest, farthest] = score < 0 ? [Math.min(highest, 0), lowest] : [Math.max(lowest, 0), highest];
    const depth = farthest === nearest ? 0.5 : (score - nearest) / (farthest - nearest);
    return `color-mix(in srgb, var(--${score < 0 ? "sell" : "buy"}) ${6 + 54 * depth}%, transparent)`;
  }
  function cell(trials) {
    const score = median(scoresOf(trials));
    const className = trials.some((trial) => trial.winner) ? "winner" : "";
    const made = element("td", { className, title: counted(trials.length, "trial") }, scoreText(score));
    if (Number.isFinite(score)) made.style.background = tint(score);
    return made;
  }
  const head = element("tr", {}, element("th"), ...columns.names.map((name) => element("th", { scope: "col" }, name)));
  const body = cells.map((line, index) =>
    element("tr", {}, element("th", { scope: "row" }, lines.names[index]), ...line.map(cell)));
  const title = down === undefined ? search.keys[across] : `${search.keys[down]} \u2193  ${search.keys[across]} \u2192`;
  const grid = element("table", { className: "heat" }, head, ...body);
  return element("figure", {}, element("h3", {}, title), element("div", { className: "scroll" }, grid));
}

/** Adds a menu to the search's controls, and gives a function that reads the index chosen. */
function addMenu(title, names, selected, onchange) {
  const menu = element("select", { onchange }, ...names.map((name) => element("option", {}, name)));
  menu.selectedIndex = selected;
  byId("search-controls").append(element("label", {}, `${title} `, menu));
  return () => menu.selectedIndex;
}

function showHeatMaps(search, scoreText) {
  const keys = search.keys.map((name, index) => index);
  const pairs = keys.length === 1 ? [[0]] : keys.flatMap((down) => keys.slice(down + 1).map((across) => [across, down]));
  const lastFold = search.folds - 1;
  const folds = Array.from({ length: search.folds }, (unused, fold) => String(fold));
  const fold = lastFold > 0 ? addMenu("Fold", folds, lastFold, draw) : () => 0;
  const focus = pairs.length > mostHeatMaps ? addMenu("Pairs with", search.keys, 0, draw) : null;

  function draw() {
    const rows = search.rows.filter((row) => row.fold === fold());
    const shown = pairs.filter((pair) => !focus || pair.includes(focus()));
    byId("heat-maps").replaceChildren(...shown.map(([across, down]) => heatMap(search, rows, across, down, scoreText)));
  }
  draw();
}

function showSearch({ search }) {
  byId("search").hidden = !search;
  if (!search) return;
  const scoreText = search.aim === "net_profit" ? twoPlaces : orDash((score) => `${significant(1e4 * score)} bp`);
  const unlisted = search.count - search.rows.length;
  byId("search-note").textContent = [
    `${counted(search.trials, "trial")} by ${search.method} search.`,
    search.diverged > 0 ? `${whole(search.diverged)} diverged.` : "",
    search.skipped > 0 ? `${whole(search.skipped)} more were skipped as invalid.` : "",
    `A score is the typical seed's ${words(search.aim)} on validation bars.`,
    "A cell holds the median of its trials, and the winner's is outlined.",
    unlisted > 0 ? `The ${whole(unlisted)} lowest rows are left out of the maps and the table; trials.csv has them all.` : "",
  ].join(" ");
  showHeatMaps(search, scoreText);

  byId("trials").append(table([
    column("Trial", "trial"),
    ...(search.folds > 1 ? [column("Fold", "fold")] : []),
    column("Score", "score", scoreText),
    ...search.keys.map((key, index) => column(key, (row) => row.values[index], valueText)),
    column("Worst seed", "worst", scoreText),
    column("Best seed", "best", scoreText),
    column("Sharpe", "sharpe", twoPlaces),
    column("Trades", "trades", whole),
    column("Updates", "updates", whole),
    column("Status", (row) => (row.winner ? "winner" : row.status)),
    ...(search.rows.some((row) => row.note) ? [column("Note", (row) => row.note ?? "")] : []),
  ], search.rows, (row) => row.winner));
}
