// Acting on the ticked rows or, if there are none, on the one in hand.

import { ask, askAgain } from "./asking.js";
import { live } from "./live.js";
import { refuse } from "./messages.js";
import { addressWith, currentRow, goToRow, isInView, markRow, openItem, rowOf, showOpenRow, successorsOf } from "./place.js";
import { inTurn, save } from "./saving.js";

const NEXT_IS_COMING = "The next one has yet to open, so nothing was changed.";

const page = live.root.closest(".board");
const bar = document.getElementById("bulk");
const ticked = new Set();
const boxes = () => [...live.rows.querySelectorAll(".tick")];
const itemOf = (element) => element.closest("[data-item]").dataset.item;
const underWay = new Set();
const leave = (items) => live.root.dispatchEvent(new CustomEvent("leaving", { detail: items }));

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

const isNoColleagues = (row) => row && ["", live.setup.person].includes(row.dataset.heldBy);

/**
 * Saves an action. If that takes the person's row off the list, they go on to the next one that no colleague has.
 * Somebody who was on the item stays with its details, because only Next gives an item to one person alone.
 */
async function carryOut({ act, finishes, items, from }, answer) {
  const wasOnIt = openItem() && rowOf(from)?.querySelector(".mine");
  const row = wasOnIt ? null : rowOf(from);
  const successors = row ? successorsOf(row).filter((item) => !items.includes(item)) : [];
  const next = () => successors.map(rowOf).find(isNoColleagues);
  let place = from;
  let hasStayed = false;

  function done() {
    // They may have gone on by themselves while it was being saved.
    hasStayed = Boolean(row) && (currentRow() ?? row) === row;
    if (!hasStayed || !finishes || !next()) return;
    place = next().dataset.item;
    markRow(next());
  }

  const saved = await save(live.setup.actUrl, { act, items: items.join(","), ...answer }, { done });
  if (hasStayed && !rowOf(place) && (openItem() ?? place) === place) await goToRow(next());
  return saved;
}

/** `afterwards` learns whether it was saved. */
export function send(request, answer = {}, afterwards = null) {
  const intention = JSON.stringify([request.act, request.items, answer]);
  if (underWay.has(intention)) return;
  underWay.add(intention);
  if (request.finishes) leave(request.items);
  inTurn(async () => {
    const saved = await carryOut(request, answer);
    underWay.delete(intention);
    if (saved && request.isBulk) request.items.forEach((item) => ticked.delete(item));
    showTicks();
    afterwards?.(saved);
  });
}

function start(button, items) {
  if (underWay.has("next")) return refuse(NEXT_IS_COMING);
  const { act, asks, text } = button.dataset;
  const here = currentRow()?.dataset.item;
  const finishes = "finishes" in button.dataset;
  const request = { act, items, finishes, isBulk: bar.contains(button), from: items.includes(here) ? here : null };
  if (text) return send(request, { text });
  if (!asks) return send(request);
  const question = { ...button.dataset, items };
  ask(question, (answer) => send(request, answer, (saved) => saved || askAgain(question)));
}

/** Claims the top item that is free, among those that the address asks for, and opens it. */
export function takeNext() {
  if (underWay.has("next")) return;
  underWay.add("next");
  page.setAttribute("aria-busy", true);
  leave([openItem()]);
  live.root.dispatchEvent(new Event("next"));
  inTurn(async () => {
    const list = addressWith(null);
    list.searchParams.delete("page");
    const done = ({ items, page }) => {
      const address = new URL(list);
      if (page > 1) address.searchParams.set("page", page);
      address.searchParams.set("item", items[0]);
      history.pushState(null, "", address);
    };
    if (await save(live.setup.nextUrl + list.search, {}, { done })) showOpenRow();
    underWay.delete("next");
    page.removeAttribute("aria-busy");
  });
}

/** Why a key must not act on the person's row just now, if there is a reason. */
export function doubtAbout(row) {
  if (underWay.has("next")) return NEXT_IS_COMING;
  if (live.isTurning()) return "The list is still loading, so nothing was changed.";
  if (openItem()) return row ? "" : `${document.getElementById("detail-title")?.textContent ?? "That one"} is not in this list, so nothing was changed.`;
  if (!row) return "Choose a row first.";
  if (live.focusHasJustShifted()) return "That row has just left the list, so nothing was changed.";
  if (isInView(row)) return "";
  row.scrollIntoView({ block: "center" });
  return "That row was off the screen, so nothing was changed. Press the key again to act on it.";
}

/** What a key does, if it is an action's shortcut. */
export function shortcut({ key, repeat }) {
  const button = bar?.querySelector(`[data-shortcut="${CSS.escape(key)}"]`);
  if (!button || repeat) return null;
  return () => {
    if (ticked.size && !live.isTurning()) return start(button, [...ticked]);
    const row = currentRow();
    const doubt = doubtAbout(row);
    if (doubt) refuse(doubt);
    else start(button, [row.dataset.item]);
  };
}

/** A single row that comes back becomes the person's place again. */
export async function undoActions(actions) {
  const saved = await save(live.setup.undoActionsUrl, { actions });
  const row = saved?.items.length === 1 && rowOf(saved.items[0]);
  if (row && row !== currentRow()) await goToRow(row);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (target.matches(".tick")) toggle(target.closest("tr"));
  if (target.matches("#tick-all")) {
    ticked.clear();
    if (target.checked) for (const box of boxes()) ticked.add(itemOf(box));
    showTicks();
  }
  if (button?.matches("#untick")) untick();
  if (button?.matches("[data-takes-next]")) takeNext();
  if (button?.dataset.act) start(button, bar.contains(button) ? [...ticked] : [itemOf(button)]);
  const actions = button?.dataset.undoActions;
  if (actions) inTurn(() => undoActions(actions));
});
live.root.addEventListener("patched", showTicks);
