// Keeps the tuning page's figures and charts in step with its form.

import { draw } from "../../js/charts.js";
import { optionsFor } from "./tuning_charts.js";

const form = document.getElementById("terms");
const figures = document.getElementById("figures");
const { low, high, by_hand: byHand, apply } = form.elements;
const sliders = [...form.querySelectorAll("[data-for]")];
const charts = new Map();
let drawn = JSON.parse(document.getElementById("drawn").textContent);
let isFetching = false;

function drawChart(name, element) {
  const own = draw(element, (colours, width) => (drawn.charts[name] ? optionsFor[name](drawn.charts[name], colours, width) : {}));
  if (name === "surface") {
    own.chart.on("click", ({ value }) => tryThresholds(value.slice(0, 2).map((place) => +(100 * drawn.charts.surface.ticks[place]).toFixed(2))));
  }
  return own;
}

function show() {
  apply.disabled = !drawn.canApply;
  if (drawn.cuts && !byHand.checked) [low.value, high.value] = [drawn.cuts.low, drawn.cuts.high];
  moveSliders();
  for (const section of figures.querySelectorAll("[data-section]")) {
    const name = section.dataset.section;
    section.hidden = !drawn.charts[name];
    if (section.hidden) continue;
    if (charts.has(name)) charts.get(name).update();
    else charts.set(name, drawChart(name, section.querySelector(".chart")));
  }
}

function moveSliders() {
  for (const slider of sliders) slider.value = form.elements[slider.dataset.for].value;
}

function query() {
  const asked = new URLSearchParams(new FormData(form));
  for (const name of [...asked.keys()]) if (name === "csrfmiddlewaretoken" || name.startsWith("initial-")) asked.delete(name);
  if (!byHand.checked) ["low", "high"].forEach((name) => asked.delete(name));
  return String(asked);
}

/** One request at a time, and another after it if the form has moved on. */
async function follow() {
  apply.disabled = true;
  if (isFetching) return;
  figures.ariaBusy = isFetching = true;
  const offline = document.getElementById("offline");
  try {
    for (let asked; asked !== query(); ) {
      asked = query();
      drawn = await (await fetch(`${form.dataset.preview}?${asked}`)).json();
      for (const [id, html] of Object.entries(drawn.parts)) Idiomorph.morph(document.getElementById(id), html, { morphStyle: "innerHTML" });
      show();
      apply.disabled ||= asked !== query();
    }
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
  figures.ariaBusy = isFetching = false;
}

function tryThresholds(pair, isRecommended = false) {
  [low.value, high.value] = pair;
  byHand.checked = !isRecommended;
  follow();
}

form.addEventListener("input", ({ target }) => {
  if (target.dataset.for) {
    // One slider pushes the other along.
    form.elements[target.dataset.for].value = target.value;
    if (+low.value > +high.value) low.value = high.value = target.value;
  }
  if (target.dataset.for || target === low || target === high) byHand.checked = true;
  follow();
});
form.addEventListener("submit", (event) => event.submitter !== apply && event.preventDefault());
figures.addEventListener("click", ({ target }) => {
  if (target.dataset.low) tryThresholds([target.dataset.low, target.dataset.high], "recommended" in target.dataset);
});
show();
