"use strict";
// One line's crossings by the hour: bars up for in and down for out, and the same as a table.

const HOUR_MS = 3600 * 1000;
const CHART = { axis: 52, bar: 38, labels: 116 }; // pixels: from the top, and the longest bar
const NUMBERED_HOURS = 26; // with more than this, bars are too narrow to carry their numbers

const timeText = (date, parts) => new Date(date).toLocaleString([], parts);

// `from` and `to` are the milliseconds at the chart's two ends.
function hourlyChart(line, hours, from, to) {
  const span = (to - from) / HOUR_MS;
  const across = (ms) => `${(100 * (ms - from)) / (to - from)}%`;
  const most = Math.max(...hours.flatMap((row) => [row.in, row.out]));
  const chart = svg("svg", { role: "img", "aria-label": `Crossings of ${line} by the hour` });
  for (const row of hours) {
    const start = Date.parse(row.hour);
    for (const way of ["in", "out"].filter((way) => row[way])) {
      const height = Math.max((CHART.bar * row[way]) / most, 1);
      const y = way === "in" ? CHART.axis - height : CHART.axis + 1;
      chart.append(svg("rect", { class: way, x: across(start + 0.1 * HOUR_MS), y, width: `${80 / span}%`, height }));
      const number = { x: across(start + HOUR_MS / 2), y: way === "in" ? y - 3 : y + height + 11, "text-anchor": "middle" };
      if (span <= NUMBERED_HOURS) chart.append(svg("text", number, String(row[way])));
    }
  }
  chart.append(svg("line", { x1: 0, x2: "100%", y1: CHART.axis + 0.5, y2: CHART.axis + 0.5 }));
  const [every, parts] = span <= NUMBERED_HOURS ? [6, { hour: "numeric", minute: "2-digit" }] : [24, { weekday: "short" }];
  for (let tick = new Date(from).setMinutes(60, 0, 0); tick < to - 0.1 * (to - from); tick += HOUR_MS) {
    if (new Date(tick).getHours() % every === 0) chart.append(svg("text", { x: across(tick), y: CHART.labels }, timeText(tick, parts)));
  }
  const total = (way) => html("span", { class: way }, `${hours.reduce((sum, row) => sum + row[way], 0)} ${way}`);
  const tableRow = (tag, ...cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, String(cell))));
  const hourParts = { weekday: "short", hour: "numeric", minute: "2-digit" };
  const table = html(
    "table",
    {},
    tableRow("th", "From", "In", "Out"),
    ...hours.map((row) => tableRow("td", timeText(row.hour, hourParts), row.in, row.out)),
  );
  const heading = html("h3", {}, html("b", {}, line), total("in"), total("out"));
  return html("li", {}, heading, chart, html("details", {}, html("summary", {}, "As a table"), table));
}
