"use strict";
// Numbers as text, and elements. Text enters the page only through text nodes, so a user's names are never markup.

const byId = (id) => document.getElementById(id);

/** An element with these properties and children; a string child becomes text. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Makes a formatter that shows an undefined figure as a dash. */
const orDash = (format) => (value) => (Number.isFinite(value) ? format(value) : "\u2013");

function numberFormat(options) {
  const format = new Intl.NumberFormat("en-US", options).format;
  return orDash((value) => format(value).replace(/^-(?=[0.%]*$)/, ""));
}

const fixed = (places, more = {}) =>
  numberFormat({ minimumFractionDigits: places, maximumFractionDigits: places, ...more });
const whole = fixed(0);
const twoPlaces = fixed(2);
const threePlaces = fixed(3);
const percent = fixed(1, { style: "percent" });
const wholePercent = fixed(0, { style: "percent" });
const finePercent = numberFormat({ style: "percent", maximumSignificantDigits: 3 });
const significant = numberFormat({ maximumSignificantDigits: 4 });
const plain = numberFormat({ maximumSignificantDigits: 8 });
const basisPoints = orDash((value) => `${twoPlaces(value)} bp`);
const words = (name) => name.replaceAll("_", " ");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Times are seconds on the bars' own clock, so they are shown as UTC whatever the reader's zone. */
const timeText = (seconds) =>
  new Date(seconds * 1000).toISOString().replace("T", " ").slice(0, seconds % 60 ? 19 : 16);
const dayText = (seconds) => timeText(seconds).slice(0, 10);

/** Shows prices to the data's point. */
const priceFormat = (point) => (point > 0 ? fixed(Math.min(Math.max(Math.ceil(-Math.log10(point) - 1e-9), 0), 12)) : plain);

/** Fills a description list from [name, text] pairs, leaving out the entries that are false. */
function fillFacts(id, facts) {
  const entry = ([name, text]) => element("div", {}, element("dt", {}, name), element("dd", {}, text));
  byId(id).replaceChildren(...facts.filter(Boolean).map(entry));
}

const collator = new Intl.Collator("en", { numeric: true });
const isNumeric = (value) => value !== "" && Number.isFinite(Number(value));
const compareValues = (a, b) => (isNumeric(a) && isNumeric(b) ? a - b : collator.compare(a, b));

/** `rows` by one column, with its undefined values last in either direction. */
function sortedRows(rows, column, direction) {
  return [...rows].sort((first, second) => {
    const [a, b] = [column.value(first), column.value(second)];
    return a == null || b == null ? (a == null) - (b == null) : direction * compareValues(a, b);
  });
}

/** A table's column: `value` is a row's key or a function of the row. */
const column = (title, value, format = String) =>
  ({ title, format, value: typeof value === "string" ? (row) => row[value] : value });

/** A table that sorts by the heading clicked. It draws a hundred rows at a time, which keeps the page quick. */
function table(columns, rows, isChosen = () => false) {
  const pageRows = 100;
  const body = element("tbody");
  const more = element("button", { className: "more", onclick: () => drawMore() }, "Show more");
  let ordered = rows;

  function drawMore() {
    for (const row of ordered.slice(body.rows.length, body.rows.length + pageRows)) {
      const cells = columns.map((each) => element("td", {}, each.format(each.value(row))));
      body.append(element("tr", { className: isChosen(row) ? "chosen" : "" }, ...cells));
    }
    more.hidden = body.rows.length === ordered.length;
  }

  function sortBy(index) {
    const descending = headings[index].getAttribute("aria-sort") !== "descending";
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    ordered = sortedRows(rows, columns[index], descending ? -1 : 1);
    body.replaceChildren();
    drawMore();
  }

  const headings = columns.map((each, index) =>
    element("th", { scope: "col" }, element("button", { onclick: () => sortBy(index) }, each.title)));
  drawMore();
  const head = element("thead", {}, element("tr", {}, ...headings));
  return element("div", { className: "scroll" }, element("table", {}, head, body), more);
}
