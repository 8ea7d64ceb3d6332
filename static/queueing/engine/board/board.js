// The board's address holds all of its state: tab, filters, page, moment and open item.

import "./acting.js";
import "./dragging.js";
import "./keyboard.js";
import { go, live } from "./live.js";
import { refuse } from "./messages.js";
import { moveToRank, nudge, undoMove } from "./moves.js";
import { addressWith, currentRow, open, turnTo } from "./place.js";
import { inTurn } from "./saving.js";

const TYPING_PAUSE = 200;
const filters = document.getElementById("filters");

function applyFilters() {
  const url = new URL(location.href);
  url.searchParams.delete("page");
  for (const [name, value] of new FormData(filters)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  go(url, { replace: true });
}

let typing;
filters.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilters, TYPING_PAUSE);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form === filters) {
    applyFilters();
  } else if (form.matches("#moment")) {
    const url = new URL(location.href);
    url.searchParams.set("at", form.elements.at.value);
    url.searchParams.delete("page");
    location.assign(url);
  } else if (form.matches(".place")) {
    moveToRank(form.closest("[data-item]").dataset.item, form.elements.rank.valueAsNumber);
    form.reset();
  } else {
    return;
  }
  event.preventDefault();
});

document.addEventListener("click", async (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const control = event.target.closest("a, button, input");
  const row = event.target.closest("#rows > tr");
  if (row && control?.matches("button") && event.pointerType === "mouse" && row !== live.aimedAt()) {
    refuse("Another row has moved under the pointer, so nothing was changed.");
  } else if (control?.matches("[data-nudge]")) {
    row.focus({ preventScroll: true });
    nudge(row, control.dataset.nudge);
  } else if (control?.dataset.undo) {
    const move = control.dataset.undo;
    inTurn(() => undoMove(move));
  } else if (row && (!control || control.matches(".reference"))) {
    event.preventDefault();
    open(row);
  } else if (control?.matches("#close-detail")) {
    event.preventDefault();
    const left = currentRow();
    await go(addressWith(null));
    left?.focus({ preventScroll: true });
  } else if (control?.matches("[data-go]")) {
    event.preventDefault();
    turnTo(control.href);
  }
});

addEventListener("popstate", () => {
  const query = new URLSearchParams(location.search);
  for (const field of filters.elements) field.value = query.get(field.name) ?? "";
  live.refresh();
});
