import { doubtAbout, shortcut, takeNext, toggle, undoActions, untick } from "./acting.js";
import { live } from "./live.js";
import { announce, refuse } from "./messages.js";
import { nudge, pickUp, undoMove } from "./moves.js";
import { currentRow, goToRow, open } from "./place.js";
import { inTurn, undoTheLast } from "./saving.js";

const STEPS = { j: 1, J: 1, ArrowDown: 1, k: -1, K: -1, ArrowUp: -1 };
const help = document.getElementById("keys");
const press = (id) => document.getElementById(id)?.click();
const nameOf = (row) => row.querySelector(".name").textContent;

let carried = null;

function lift(row) {
  carried = { row, ...pickUp(row) };
  row.classList.add("carried");
  announce(`Picked up ${nameOf(row)}. Carry it with the arrow keys, and press Space to put it down.`);
}

function letGo(how) {
  const hand = carried;
  carried = null;
  hand.row.classList.remove("carried");
  hand[how]();
  if (how === "cancel") announce(`${nameOf(hand.row)} was put back.`);
}

function carry(step) {
  const { row } = carried;
  const passed = live.rows.children[row.sectionRowIndex + step];
  if (!passed) return;
  // Moving the other row leaves the focus where it is.
  row[step < 0 ? "after" : "before"](passed);
  row.scrollIntoView({ block: "nearest" });
  announce(`${step < 0 ? "Above" : "Below"} ${nameOf(passed)}.`);
}

function step(row, by) {
  const next = row ? live.rows.children[row.sectionRowIndex + by] : live.rows.firstElementChild;
  if (next) goToRow(next);
}

function undo({ move, actions }) {
  if (move) return undoMove(move);
  if (actions) return undoActions(actions);
}

/** The keys that change the person's row, besides the actions' own. */
function changeFor({ key, shiftKey, target }, row) {
  const move = row.querySelector("[data-undo]")?.dataset.undo;
  if (shiftKey && key in STEPS) return () => nudge(row, STEPS[key] < 0 ? "up" : "down");
  if (key === " " && target === row) return () => lift(row);
  if (key === "x") return () => toggle(row);
  if (key === "t") return () => nudge(row, "top");
  if (key === "u" && move) return () => inTurn(() => undoMove(move));
}

/** Returns what the key does just now, if anything. */
function actionFor(event) {
  const { key, target } = event;
  const focused = target.closest("#rows > tr");
  const row = currentRow();
  if (carried) {
    if (key in STEPS) return () => carry(STEPS[key]);
    return { " ": () => letGo("putDown"), Enter: () => letGo("putDown"), Escape: () => letGo("cancel") }[key];
  }
  if (target.matches("input:not([type=checkbox], [type=radio]), select, textarea")) {
    if (target.matches(".composer textarea") && key === "Escape") return () => (row ? row.focus() : target.blur());
    return target.matches("#search") && key === "ArrowDown" ? () => step(null, 1) : null;
  }
  const change = row && !live.readOnly && changeFor(event, row);
  if (change) {
    return () => {
      const doubt = doubtAbout(row);
      if (doubt) refuse(doubt);
      else change();
    };
  }
  if (key in STEPS && (focused || !key.startsWith("Arrow"))) return () => step(row ?? focused, STEPS[key]);
  if (key === "Enter" && target === focused) return () => open(focused);
  return shortcut(event) ?? {
    w: () => event.repeat || live.readOnly || takeNext(),
    z: () => event.repeat || undoTheLast(undo),
    "/": () => document.getElementById("search").select(),
    "?": () => help.showModal(),
    "[": () => press("previous-page"),
    "]": () => press("next-page"),
    Escape: () => untick() || (document.getElementById("close-detail") ?? document.querySelector("#news:not([hidden]) #hide-news"))?.click(),
  }[key];
}

document.addEventListener("keydown", (event) => {
  const action = document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey ? null : actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
});
live.rows.addEventListener("focusout", () => carried && letGo("cancel"));
