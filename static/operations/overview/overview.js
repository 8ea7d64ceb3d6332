// Draws the Overview's two charts, and changes its breakdown without leaving the page.

import { axis, draw, FORMATS } from "../../js/charts.js";

const dated = (points) => points.map(([day, value]) => [Date.parse(day), value]);

/** A band, as an unseen line with its width stacked on top. */
function band(range, colours) {
  const unseen = { type: "line", stack: "range", symbol: "none", silent: true, lineStyle: { width: 0 }, tooltip: { show: false } };
  const widths = range.map(([day, low, high]) => [day, high - low]);
  return [
    { ...unseen, data: dated(range) },
    { ...unseen, data: dated(widths), areaStyle: { color: colours.quiet, opacity: 0.15 } },
  ];
}

function startLine(day, colours) {
  return {
    symbol: "none",
    silent: true,
    lineStyle: { color: colours.quiet, type: "dashed" },
    label: { formatter: "Ordersite started", color: colours.ink, align: "right", padding: [0, -4, 0, 0] },
    data: [{ xAxis: Date.parse(day) }],
  };
}

function record({ x, y, series, range, started }, colours) {
  const lines = series.map(({ name, points }, place) => ({
    type: "line",
    name,
    data: dated(points),
    color: place ? colours.quiet : colours.accent,
    symbol: place ? "none" : "circle",
    symbolSize: 4,
    lineStyle: place ? { type: "dashed", width: 1.5 } : { width: 2 },
    ...(started && { markLine: startLine(started, colours) }),
  }));
  const last = started && Math.max(Date.parse(started), ...lines[0].data.map(([day]) => day));
  return {
    legend: { show: lines.length > 1, top: 0, right: 0, itemWidth: 22, selectedMode: false, textStyle: { color: colours.ink } },
    grid: { top: 28, right: 16, bottom: 24, left: 40 },
    xAxis: axis(x, colours, { splitNumber: 4, minInterval: 86_400_000, ...(last && { max: last }) }),
    yAxis: axis(y, colours, { splitNumber: 3, ...(y[1] === "number" ? { minInterval: 1 } : { max: ({ max }) => (max > 0.8 ? 1 : null) }) }),
    tooltip: { trigger: "axis", valueFormatter: (value) => (value == null ? "Not known" : FORMATS[y[1]](value)) },
    series: [...(range ? band(range, colours) : []), ...lines],
  };
}

for (const element of document.querySelectorAll("[data-record]")) {
  const described = JSON.parse(element.dataset.record);
  const { chart } = draw(element, (colours) => record(described, colours));
  chart.getZr().on("click", ({ offsetX, offsetY }) => {
    const [clicked] = chart.convertFromPixel("grid", [offsetX, offsetY]);
    const distances = dated(described.series[0].points).map(([day]) => Math.abs(day - clicked));
    location.assign(described.links[distances.indexOf(Math.min(...distances))]);
  });
}

document.getElementById("attribute")?.addEventListener("change", async ({ target }) => {
  const url = new URL(location.href);
  const chosen = target.value;
  url.searchParams.set("by", chosen);
  url.searchParams.delete("all");
  const parts = document.getElementById("parts");
  parts.setAttribute("aria-busy", "true");
  const html = await fetch(url).then((response) => response.text(), () => "");
  if (target.value !== chosen) return;
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("parts");
  // The browser can say best what went wrong, or ask them to sign in.
  if (!fresh) return target.form.submit();
  history.replaceState(null, "", url);
  parts.replaceChildren(...fresh.childNodes);
  parts.removeAttribute("aria-busy");
});
