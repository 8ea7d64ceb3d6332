// Saving moves and actions. They go one at a time, so each starts from the list that the last one left.

import { live } from "./live.js";
import { tell } from "./messages.js";

const GIVE_UP_AFTER = 15_000;
const UNREACHABLE = "The server did not confirm that. Check the list once you are back online.";
const REJECTED = "That was not saved. Reload the page and try again.";

let saving = Promise.resolve();

export function inTurn(action) {
  saving = saving.then(action);
}

async function post(url, fields) {
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  try {
    const response = await fetch(url, {
      method: "POST",
      body: new URLSearchParams({ ...fields, csrfmiddlewaretoken: token }),
      signal: AbortSignal.timeout(GIVE_UP_AFTER),
    });
    const answer = await response.json().catch(() => null);
    return answer ? { ...answer, failed: !response.ok } : { message: REJECTED, failed: true };
  } catch {
    return { message: UNREACHABLE, failed: true };
  }
}

export async function save(url, fields, putBack) {
  live.hold("saving");
  const { message, failed, partly, move, actions } = await post(url, fields);
  if (failed) putBack?.();
  await live.refresh();
  live.release("saving");
  tell(message, { failed: failed || partly, move, actions });
  return !failed;
}

function move(fields, putBack) {
  return save(live.root.dataset.moveUrl, { seen: live.root.dataset.seen, ...fields }, putBack);
}

export function moveToRank(item, rank) {
  inTurn(() => move({ item, rank }));
}

export function undo(id) {
  inTurn(() => save(live.root.dataset.undoUrl, { move: id }));
}

export function nudge(row, direction) {
  inTurn(async () => {
    const { item, previous, next, rank } = row.dataset;
    if (direction === "top" && rank !== "1") await move({ item, rank: 1 });
    if (direction === "up" && previous) await move({ item, neighbour: previous, side: "above" });
    if (direction === "down" && next) await move({ item, neighbour: next, side: "below" });
    if (direction !== "top" && row.isConnected) row.scrollIntoView({ block: "nearest" });
  });
}

/** Starts carrying a row, by pointer or by keyboard. Nothing is saved until it is put down. */
export function pickUp(row) {
  const from = row.sectionRowIndex;
  const follower = row.nextElementSibling;
  const seen = live.root.dataset.seen;
  live.hold("carrying");

  function putBack() {
    const hadFocus = document.activeElement === row;
    if (row.isConnected) live.rows.insertBefore(row, follower?.isConnected ? follower : null);
    if (hadFocus) row.focus();
  }

  return {
    cancel() {
      live.release("carrying");
      putBack();
    },
    putDown() {
      live.release("carrying");
      if (row.sectionRowIndex === from) return;
      // The neighbour is the last row that it passed.
      const side = row.sectionRowIndex < from ? "above" : "below";
      const neighbour = (side === "above" ? row.nextElementSibling : row.previousElementSibling).dataset.item;
      inTurn(() => move({ item: row.dataset.item, neighbour, side, seen }, putBack));
    },
  };
}
