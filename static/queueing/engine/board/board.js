// The board's address holds all of its state: tab, filters, page, moment and open item.

import "./acting.js";
import "./dragging.js";
import "./filters.js";
import "./keyboard.js";
import "./news.js";
import "./notes.js";
import { go, live } from "./live.js";
import { refuse } from "./messages.js";
import { moveToRank, nudge, undoMove } from "./moves.js";
import { addressWith, currentRow, open, showOpenRow, turnTo } from "./place.js";
import { inTurn } from "./saving.js";

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".place")) return;
  event.preventDefault();
  moveToRank(form.closest("[data-item]").dataset.item, form.elements.rank.valueAsNumber);
  form.reset();
  form.closest(".menu").open = false;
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
  } else if (control?.dataset.opens) {
    document.getElementById(control.dataset.opens).showModal();
  } else if (control?.matches("[data-dismisses]")) {
    control.closest("dialog").close();
  } else if (row && (!control || control.matches(".name"))) {
    event.preventDefault();
    open(row);
  } else if (control?.matches("#close-detail")) {
    event.preventDefault();
    const left = currentRow();
    await go(addressWith(null));
    left?.focus({ preventScroll: true });
  } else if (control?.matches("#finished a")) {
    event.preventDefault();
    go(addressWith(control.dataset.shows));
  } else if (control?.matches("#news [data-shows]")) {
    event.preventDefault();
    await go(control.href);
    showOpenRow();
  } else if (control?.matches("[data-go]")) {
    event.preventDefault();
    turnTo(control.href);
  }
});

addEventListener("popstate", () => live.refresh());
