"use strict";
// The heading, the verdict, the tables of figures and the set-up.

const rangeText = (range) => `${counted(range.bars, "bar")}, ${dayText(range.first)} to ${dayText(range.last)}`;

function showHeading({ setup, verdict }) {
  document.title = `${words(verdict.label)}: ${setup.data} \u00b7 barq`;
  byId("command").textContent = setup.command;
  byId("data-name").textContent = setup.data;
  if (!setup.scored) return;
  const part = ["run", "tune"].includes(setup.command) ? "Held out" : "Scored";
  byId("period").textContent = `${part}: ${rangeText(setup.scored)}${setup.folds > 1 ? `, in ${setup.folds} folds` : ""}`;
  if (setup.currency) byId("period").append(`. Money is in ${setup.currency}.`);
}

function showTests({ tests, detectable_sharpe: detectable }) {
  byId("tests").append(...tests.map(({ name, passed, summary }) => {
    const outcome = passed ? "passed" : "failed";
    return element("li", { className: outcome }, element("b", {}, outcome), element("span", {}, words(name)), element("span", {}, summary));
  }));
  if (detectable === null) return;
  byId("power").textContent = `These bars would show a true Sharpe ratio of ${twoPlaces(detectable)} four times in five.`;
}

function showWinner(search) {
  const winner = search?.rows.find((row) => row.winner && row.fold === search.folds - 1);
  byId("winner").hidden = !winner;
  if (!winner) return;
  if (search.folds > 1) byId("winner-fold").textContent = " in the last fold";
  fillFacts("winner-settings", search.keys.map((key, index) => [key, valueText(winner.values[index])]));
}

function showVerdict({ verdict, traders, warnings, search }) {
  byId("verdict").dataset.label = verdict.label;
  byId("label").textContent = words(verdict.label);
  byId("reasons").append(...verdict.reasons.map((reason) => element("li", {}, reason)));

  const [own] = traders;
  const informed = traders.find((trader) => trader.name === "informed" && trader.net_profit > 0);
  fillFacts("tiles", [
    ["Net profit", twoPlaces(own.net_profit)],
    ["Return", percent(own.total_return)],
    ["Sharpe", twoPlaces(own.sharpe)],
    ["Max drawdown", percent(own.max_drawdown)],
    ["Trades", whole(own.trades)],
    informed ? ["Of informed profit", wholePercent(own.net_profit / informed.net_profit)] : ["Costs", twoPlaces(own.costs)],
  ]);

  showWinner(search);
  showTests(verdict);

  const items = warnings.rows.map(({ code, message }) => element("li", {}, element("code", {}, code), message));
  const unlisted = warnings.count - items.length;
  if (unlisted > 0) items.push(element("li", {}, `summary.json has ${whole(unlisted)} more.`));
  byId("warnings").append(...items);
}

function showEvidence({ traders, seeds, evidence, search }) {
  const columns = [
    column("Trader", "name", words),
    column("Net profit", "net_profit", twoPlaces),
    column("Return", "total_return", percent),
    column("Sharpe", "sharpe", twoPlaces),
    column("Sortino", "sortino", twoPlaces),
    column("Calmar", "calmar", twoPlaces),
    column("Drawdown", "max_drawdown", percent),
    column("Trades", "trades", whole),
    column("Won", "win_rate", wholePercent),
    column("Profit factor", "profit_factor", twoPlaces),
    column("Exposure", "exposure", wholePercent),
    column("Costs", "costs", twoPlaces),
  ];
  const [own] = traders;
  byId("traders").append(table(columns, traders, (row) => row === own));
  byId("seeds").hidden = !seeds;
  if (seeds) byId("seeds").append(table(columns, seeds.rows));

  fillFacts("significance", [
    ["Sharpe, 95% interval", evidence.sharpe_interval?.map(twoPlaces).join(" to ") ?? twoPlaces(null)],
    ["Probabilistic Sharpe", threePlaces(evidence.probabilistic_sharpe)],
    ["Gain from timing a bar, before costs", basisPoints(evidence.timing_gain)],
    ["Its p-value", fixed(4)(evidence.timing_p_value)],
    search && ["Chance that the search overfitted", wholePercent(search.pbo)],
  ]);
  fillFacts("stress", [
    ["Cost paid a round trip", basisPoints(evidence.paid_bp)],
    ["Extra cost that would erase the profit", basisPoints(own.net_profit > 0 ? evidence.break_even_bp : null)],
    ["Net profit with fills one bar late", twoPlaces(evidence.late_net_profit)],
    ["Mean loss in the worst 5% of bars", basisPoints(1e4 * own.tail_loss)],
    seeds && ["Seeds in profit", `${seeds.profitable} of ${seeds.count}`],
  ]);
}

function showSetup({ setup, evidence }) {
  const part = (title, key) =>
    column(title, (split) => split[key] && rangeText(split[key]), (text) => text ?? "none");
  const splits = setup.splits.map((split, fold) => ({ fold, ...split }));
  if (splits.length > 1) {
    const columns = [column("Fold", "fold"), part("Train", "train"), part("Validation", "validation"), part("Test", "test")];
    byId("splits").append(table(columns, splits));
  }
  const only = splits.length === 1 ? splits[0] : {};
  const { device } = setup;
  fillFacts("setup-facts", [
    only.train && ["Train", rangeText(only.train)],
    only.validation && ["Validation", rangeText(only.validation)],
    only.test && ["Test", rangeText(only.test)],
    ["Bars a year", whole(evidence.bars_per_year)],
    setup.features.length > 0 && ["Features", `${counted(setup.window, "bar")} of ${setup.features.join(", ")}`],
    device && ["Device", `${device.name} (${device.type.toUpperCase()}, ${device.kernels} kernels)`],
    ["Version", `barq ${setup.version}`],
  ]);
  byId("scenario").textContent = setup.scenario;
}
