"use strict";
// What the first stage found on the training bars.

function showForecast({ policy }) {
  const forecast = policy?.forecast;
  byId("forecast").hidden = !forecast;
  if (!forecast) return;
  byId("forecast-note").textContent = forecast.note;
  const models = [column("Model", "name"), column("Weight", "weight", wholePercent), column("Gain", "gain", fixed(1))];
  byId("forecast-models").replaceChildren(table(models, forecast.models, (row) => row.weight >= 0.1));
  byId("forecast-features").hidden = forecast.features.length === 0;
  byId("forecast-features").replaceChildren(
    table([column("Feature", "name"), column("Share", "share", percent)], forecast.features));
  fillFacts("forecast-facts", [
    ["Bars learned from", whole(forecast.bars)],
    ["Tails, as a Student t's degrees of freedom", whole(forecast.degrees)],
    ...forecast.coverage.map(([level, share]) => [`Moves below the ${wholePercent(level)} quantile`, percent(share)]),
  ]);
}
