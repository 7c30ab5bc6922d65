"use strict";

const report = JSON.parse(byId("data").textContent);
const picker = barPicker(report.policy);
showHeading(report);
showVerdict(report);
showTimeline(report, picker);
showSymbols(report);
showEvidence(report);
showTrades(report);
showCalendar(report);
showSearch(report);
showForecast(report);
showLearning(report);
showOutlook(report, picker);
showCalibration(report);
showSetup(report);
document.body.dataset.drawn = "yes";
