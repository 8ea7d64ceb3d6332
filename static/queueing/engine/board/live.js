// Keeps the board current by polling, without disturbing whatever the person is doing.

const POLL_EVERY = 1000;
const PATIENCE = 10;
const LONGEST_PAUSE = 5000;
const GIVE_UP_AFTER = 10_000;
const POINTER_SETTLES = 600;
const EYE_SETTLES = 2000;

const root = document.getElementById("live");
const freshness = document.getElementById("freshness");
const reasonsToHold = new Set();
let latestRequest = 0;
let requestsUnderWay = 0;
let outOfDate = false;
let shownDigest = "";
let pointer = { movedAt: -Infinity };
let focusShiftedAt = -Infinity;
let confirmedAt = new Date();
let shownList = listAt(location.href);

/** Which list an address asks for, whatever details are open beside it. */
function listAt(address) {
  const query = new URL(address).searchParams;
  query.delete("item");
  return String(query);
}

root.addEventListener("pointermove", ({ target, clientX, clientY }) => {
  if (clientX === pointer.x && clientY === pointer.y) return;
  const row = target.closest("#rows > tr");
  pointer = { x: clientX, y: clientY, row, movedAt: row ? performance.now() : -Infinity };
});
root.addEventListener("pointerdown", () => reasonsToHold.add("pointer"));
for (const release of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  // Captured, because the end of a drag doesn't bubble.
  addEventListener(release, () => reasonsToHold.delete("pointer"), { capture: release !== "blur" });
}

function isHeld() {
  return reasonsToHold.size > 0 || performance.now() - pointer.movedAt < POINTER_SETTLES;
}

function show(state) {
  const time = confirmedAt.toLocaleTimeString("en-GB", { timeZone: freshness.dataset.zone });
  freshness.dataset.state = state;
  freshness.textContent = {
    live: `Live · ${time}`,
    held: "Changes are waiting for you to finish",
    offline: `Offline since ${time}. Trying again…`,
  }[state];
}

export function parsed(html) {
  return [...new DOMParser().parseFromString(html, "text/html").body.children];
}

/** What the person has typed or unfolded stays as it is. */
function morph(element, fresh) {
  const isTheirs = (name, part) => (name === "value" && "keepsValue" in part.dataset) || name === "open";
  Idiomorph.morph(element, fresh, {
    callbacks: {
      beforeAttributeUpdated: (name, part) => !isTheirs(name, part),
      beforeNodeMorphed: (part) => !part.matches?.("[data-drawn-apart]"),
    },
  });
}

function patch(html, polling) {
  const focused = document.activeElement;
  const place = focused.closest("#rows > tr")?.sectionRowIndex;
  const itemBefore = document.getElementById("detail")?.dataset.item;
  for (const fresh of parsed(html)) {
    const element = document.getElementById(fresh.id);
    const isBeingChosen = fresh.id === "facets" && element.contains(focused);
    if (!isBeingChosen) morph(element, fresh);
  }
  const detail = document.getElementById("detail");
  if (detail && detail.dataset.item !== itemBefore) detail.scrollTop = 0;
  // A browser drops the focus from an element that is moved. If its row has left the page, the place keeps it.
  const heir = focused.isConnected ? focused : live.rows.children[Math.min(place, live.rows.children.length - 1)];
  if (polling && heir !== focused) focusShiftedAt = performance.now();
  if (document.activeElement !== heir) heir?.focus({ preventScroll: true });
  root.dispatchEvent(new Event("patched"));
}

/** A poll gives way to the person. Anything else is what they asked for, and waits only for a row in hand. */
async function load({ polling }) {
  const request = ++latestRequest;
  const address = location.href;
  outOfDate ||= !polling;
  requestsUnderWay++;
  // Details that belong to the row before must not be clicked, or taken for the new one's.
  const detail = document.getElementById("detail");
  if (detail) detail.inert = detail.dataset.item !== new URL(address).searchParams.get("item");
  try {
    const response = await fetch(address, {
      headers: outOfDate ? { "Board-Stamp": "none" } : { "Board-Stamp": root.dataset.stamp, "Board-Digest": shownDigest },
      signal: live.isPast ? null : AbortSignal.timeout(GIVE_UP_AFTER),
    });
    if (response.redirected || response.status === 403) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const html = await response.text();
    if (request !== latestRequest) return;
    if (html && (polling ? isHeld() : reasonsToHold.has("carrying"))) return show("held");
    if (html) patch(html, polling);
    // An empty answer with a stamp says that the queue has changed, but not on this page.
    root.dataset.stamp = response.headers.get("Board-Stamp") ?? root.dataset.stamp;
    shownDigest = response.headers.get("Board-Digest") ?? shownDigest;
    shownList = listAt(address);
    outOfDate = false;
    confirmedAt = new Date();
    show("live");
  } catch {
    if (request === latestRequest) show("offline");
  } finally {
    requestsUnderWay--;
  }
}

async function poll() {
  const began = performance.now();
  if (!requestsUnderWay && !document.hidden) await load({ polling: true });
  // A server that is slow to answer is asked less often, which lets it catch up.
  setTimeout(poll, Math.min(Math.max(POLL_EVERY, PATIENCE * (performance.now() - began)), LONGEST_PAUSE));
}

export const live = {
  root,
  rows: document.getElementById("rows"),
  /** Who is looking, and where to send things. */
  setup: document.getElementById("board-head").dataset,
  isPast: "past" in root.dataset,
  readOnly: !("seen" in root.dataset),
  isHeld,
  /** The row that was under the pointer when it last moved. Another may have slid beneath it since. */
  aimedAt: () => pointer.row,
  /** Whether somebody else's change has just taken away the row that had the focus. */
  focusHasJustShifted: () => performance.now() - focusShiftedAt < EYE_SETTLES,
  /** Whether another page, tab or search has been asked for, and has yet to arrive. */
  isTurning: () => listAt(location.href) !== shownList,
  refresh: () => load({ polling: false }),
  hold: (reason) => reasonsToHold.add(reason),
  release: (reason) => reasonsToHold.delete(reason),
};

export function go(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  return live.refresh();
}

if (!live.isPast) {
  show("live");
  setTimeout(poll, POLL_EVERY);
}
