// Draws the charts that scoring/registry/charts.py describes.

export const FORMATS = {
  number: (value) => value.toLocaleString("en-GB", { maximumFractionDigits: 2 }),
  percent: (value) => `${+(100 * value).toFixed(1)}%`,
  times: (value) => `×${value.toFixed(2)}`,
  day: (value) => new Date(value).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" }),
};
const LINE_STYLES = ["solid", [8, 3], [2, 3], [10, 3, 2, 3]];
const dark = matchMedia("(prefers-color-scheme: dark)");

export function palette() {
  const probe = document.body.appendChild(document.createElement("span"));
  const resolve = (name) => ((probe.style.color = `var(--${name})`), getComputedStyle(probe).color);
  const colours = Object.fromEntries(["paper", "line", "edge", "ink", "quiet", "accent", "warn", "calm"].map((name) => [name, resolve(name)]));
  probe.remove();
  return colours;
}

export function axis([name, scale], colours, more = {}) {
  return {
    type: scale === "day" ? "time" : "value",
    name,
    nameLocation: "middle",
    nameGap: 28,
    nameTextStyle: { color: colours.quiet },
    axisLabel: { color: colours.quiet, formatter: FORMATS[scale], hideOverlap: true },
    axisPointer: { label: { formatter: ({ value }) => FORMATS[scale](value) } },
    axisLine: { lineStyle: { color: colours.edge } },
    splitLine: { lineStyle: { color: colours.line } },
    ...more,
  };
}

/** Dots with their names beside them. */
export function marked(marks, colours) {
  const label = { show: true, formatter: "{b}", color: colours.ink, textBorderColor: colours.paper, textBorderWidth: 3 };
  return {
    symbol: "circle",
    symbolSize: 11,
    silent: true,
    itemStyle: { color: colours.warn, borderColor: colours.paper, borderWidth: 1.5 },
    data: marks.map(({ name, point, side = "right", ...more }) => ({ name, coord: point, label: { ...label, position: side }, ...more })),
  };
}

export function lines({ x, y, series, chosen, marks }, colours, width = Infinity) {
  const legendWraps = series.length > 2 || (series.length > 1 && width < 480);
  return {
    color: [colours.accent, colours.warn, colours.calm, colours.ink, colours.quiet],
    legend: { top: 0, left: 0, textStyle: { color: colours.ink }, itemWidth: 26, show: series.length > 1 },
    grid: { top: series.length > 3 ? 80 : legendWraps ? 58 : 34, right: 16, bottom: 44, left: 60 },
    xAxis: axis(x, colours),
    yAxis: axis(y, colours, { nameGap: 44 }),
    tooltip: { trigger: "axis", valueFormatter: FORMATS[y[1]] },
    series: series.map(({ name, points, isGuide }, place) => ({
      type: "line",
      name,
      data: x[1] === "day" ? points.map(([day, value]) => [Date.parse(day), value]) : points,
      symbol: isGuide || points.length > 30 ? "none" : "circle",
      symbolSize: 5,
      lineStyle: isGuide ? { type: "dashed", width: 1 } : { type: LINE_STYLES[place % LINE_STYLES.length], width: place ? 1.6 : 2.4 },
      ...(chosen && { markPoint: { symbol: "circle", symbolSize: 14, itemStyle: { color: colours.warn }, data: [{ coord: chosen }] } }),
      ...(marks && !place && { markPoint: marked(marks, colours) }),
      ...(isGuide && { color: colours.quiet, tooltip: { show: false } }),
    })),
  };
}

function odds({ bars }, colours, width) {
  // Room for the label beside the longest bar.
  const reach = (width < 480 ? 2.3 : 1.45) * Math.max(...bars.map(([, times]) => Math.abs(Math.log(times))));
  return {
    grid: { top: 0, right: 0, bottom: 0, left: Math.min(300, width / 2) },
    xAxis: { type: "value", show: false, min: -reach, max: reach },
    yAxis: {
      type: "category",
      inverse: true,
      data: bars.map(([words]) => words),
      axisLabel: { color: colours.ink, interval: 0, width: Math.min(290, width / 2 - 10), overflow: "truncate" },
      axisLine: { lineStyle: { color: colours.edge } },
    },
    series: {
      type: "bar",
      silent: true,
      barWidth: 10,
      data: bars.map(([, times]) => ({
        value: Math.log(times),
        itemStyle: { color: times > 1 ? colours.accent : colours.quiet, borderRadius: 2 },
        label: { show: true, position: times > 1 ? "right" : "left", color: colours.quiet, formatter: () => FORMATS.times(times) },
      })),
    },
  };
}

/** `optionsFor` is asked again whenever the colours or the width change. */
export function draw(element, optionsFor) {
  const chart = echarts.init(element, null, { renderer: "svg" });
  function update() {
    const colours = palette();
    const options = optionsFor(colours, element.clientWidth);
    // Drawn and not written as HTML, so that a name from a file stays text.
    const tooltip = { renderMode: "richText", confine: true, backgroundColor: colours.paper, textStyle: { color: colours.ink } };
    const textStyle = { fontFamily: getComputedStyle(document.body).fontFamily };
    chart.resize();
    chart.setOption({ animation: false, useUTC: true, textStyle, ...options, tooltip: { ...tooltip, ...options.tooltip } }, true);
  }
  new ResizeObserver(update).observe(element);
  dark.addEventListener("change", update);
  return { chart, update };
}

for (const element of document.querySelectorAll("[data-chart]")) {
  const described = JSON.parse(element.dataset.chart);
  if (described.bars) element.style.height = `${24 * described.bars.length}px`;
  const { chart } = draw(element, (colours, width) => ({ lines, odds })[described.type](described, colours, width));
  if (!described.links) continue;
  chart.getZr().on("click", ({ offsetX, offsetY }) => {
    const [x] = chart.convertFromPixel("grid", [offsetX, offsetY]);
    const distances = described.series[0].points.map(([own]) => Math.abs(own - x));
    location.assign(described.links[distances.indexOf(Math.min(...distances))]);
  });
}
