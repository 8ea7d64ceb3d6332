// Acting on the ticked rows or, if there are none, on the one in hand.

import { live } from "./live.js";
import { tell } from "./messages.js";
import { inTurn, save } from "./moves.js";

const bar = document.getElementById("bulk");
const dialog = document.getElementById("answer");
const form = dialog?.querySelector("form");
const ticked = new Set();
const boxes = () => [...live.rows.querySelectorAll(".tick")];
const itemOf = (element) => element.closest("[data-item]").dataset.item;
let asking;

/** A row that leaves the page loses its tick, so nothing unseen is acted on. */
function showTicks() {
  if (!bar) return;
  const present = new Set(boxes().map(itemOf));
  for (const item of ticked) if (!present.has(item)) ticked.delete(item);
  for (const box of boxes()) box.checked = ticked.has(itemOf(box));
  const all = document.getElementById("tick-all");
  all.checked = ticked.size > 0 && ticked.size === present.size;
  all.indeterminate = ticked.size > 0 && !all.checked;
  bar.hidden = !ticked.size;
  document.getElementById("bulk-count").textContent = `${ticked.size} selected`;
}

export function toggle(row) {
  if (!ticked.delete(row.dataset.item)) ticked.add(row.dataset.item);
  showTicks();
}

export function untick() {
  const hadAny = ticked.size > 0;
  ticked.clear();
  showTicks();
  return hadAny;
}

function send(act, items, answer = {}) {
  inTurn(async () => {
    const saved = await save(live.root.dataset.actUrl, { act, items: items.join(","), ...answer });
    if (saved) items.forEach((item) => ticked.delete(item));
    showTicks();
    // What was typed is not lost.
    if (saved || !asking) return;
    document.getElementById("answer-problem").textContent = document.getElementById("toast-words").textContent;
    dialog.showModal();
  });
}

async function offerAnswers(act) {
  const answers = await fetch(live.root.dataset.answersUrl).then((response) => response.json()).catch(() => ({}));
  document.getElementById("answers").replaceChildren(...(answers[act] ?? []).map((words) => new Option(words)));
}

function ask({ act, asks, prompt }, items) {
  asking = { act, items };
  form.reset();
  document.getElementById("answer-problem").textContent = "";
  for (const part of form.querySelectorAll("[data-for]")) part.hidden = part.disabled = part.dataset.for !== asks;
  for (const label of form.querySelectorAll(".prompt")) label.textContent = prompt;
  const name = document.querySelector(`#row-${items[0]} .reference`)?.textContent ?? document.getElementById("detail-title").textContent;
  document.getElementById("answer-title").textContent = items.length > 1 ? `${items.length} selected` : name;
  document.getElementById("answers").replaceChildren();
  if (asks === "text") offerAnswers(act);
  dialog.showModal();
}

function start(button, items) {
  const { act, asks, text } = button.dataset;
  asking = null;
  if (text) send(act, items, { text });
  else if (asks) ask(button.dataset, items);
  else send(act, items);
}

/** What a key does, if it is an action's shortcut. The open details come before the row that has the focus. */
export function shortcut({ key, repeat }, row) {
  const button = bar?.querySelector(`[data-shortcut="${CSS.escape(key)}"]`);
  const opened = new URLSearchParams(location.search).get("item");
  const items = ticked.size ? [...ticked] : [opened ?? row?.dataset.item];
  if (!button || !items[0] || repeat) return null;
  if (!ticked.size && !opened && live.focusHasJustShifted()) return () => tell("That row has just left the list, so nothing was changed.");
  return () => start(button, items);
}

export function undoActions(actions) {
  inTurn(() => save(live.root.dataset.undoActionsUrl, { actions }));
}

form?.addEventListener("submit", () => {
  const { text, count, unit, until } = Object.fromEntries(new FormData(form));
  send(asking.act, asking.items, text ? { text } : until ? { until } : { hours: count * unit });
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (target.matches(".tick")) toggle(target.closest("tr"));
  if (target.matches("#tick-all")) {
    ticked.clear();
    if (target.checked) for (const box of boxes()) ticked.add(itemOf(box));
    showTicks();
  }
  if (button?.matches("#untick")) untick();
  if (button?.matches("#dismiss-answer")) dialog.close();
  if (button?.dataset.act) start(button, bar.contains(button) ? [...ticked] : [itemOf(button)]);
  if (button?.dataset.undoActions) undoActions(button.dataset.undoActions);
});
live.root.addEventListener("patched", showTicks);
