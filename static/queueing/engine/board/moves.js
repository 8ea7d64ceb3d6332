// Moving rows by hand.

import { live } from "./live.js";
import { inTurn, save } from "./saving.js";

function move(fields, putBack) {
  return save(live.setup.moveUrl, { seen: live.root.dataset.seen, ...fields }, { putBack });
}

export function moveToRank(item, rank) {
  inTurn(() => move({ item, rank }));
}

export const undoMove = (id) => save(live.setup.undoUrl, { move: id });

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
