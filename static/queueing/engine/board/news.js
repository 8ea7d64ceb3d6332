// What is the person's own. It is fetched apart from the list, which colleagues share.

import { live, parsed } from "./live.js";
import { mention } from "./messages.js";

const ASK_EVERY = 5000;
const REPORT_EVERY = 120_000;

const news = document.getElementById("news");
const toggle = document.getElementById("toggle-news");
let reportedAt = -Infinity;
let latestRequest = 0;

function markOwnRows() {
  for (const chip of live.rows.querySelectorAll(`[data-holder="${live.setup.person}"]`)) {
    chip.classList.add("mine");
    chip.textContent = chip.dataset.toTheHolder;
  }
}

function showCounts({ count, mine }) {
  const badge = document.getElementById("news-count");
  badge.textContent = count;
  badge.hidden = count === "0";
  const ofMine = document.getElementById("mine-count");
  if (ofMine) ofMine.textContent = mine;
}

function setOpen(isOpen) {
  news.hidden = !isOpen;
  toggle.setAttribute("aria-expanded", isOpen);
}

async function refresh() {
  const request = ++latestRequest;
  const team = new URLSearchParams(location.search).get("team") ?? "";
  const response = await fetch(`${live.setup.newsUrl}?${new URLSearchParams({ team })}`, { signal: AbortSignal.timeout(2 * ASK_EVERY) });
  if (!response.ok || response.redirected) return;
  const [fresh] = parsed(await response.text());
  // Nothing may move under the pointer.
  if (request !== latestRequest || (!news.hidden && live.isHeld())) return;
  const before = { ...news.dataset };
  fresh.hidden = news.hidden;
  Idiomorph.morph(news, fresh);
  showCounts(news.dataset);
  if (Number(news.dataset.notice) > Number(before.notice)) mention(news.dataset.noticeWords);
  // They have left the page open and gone away, so it is there when they come back.
  if ("awaitsThem" in news.dataset) setOpen(true);
}

const tryToRefresh = () => refresh().catch(() => {});

async function poll() {
  if (!document.hidden) await tryToRefresh();
  setTimeout(poll, ASK_EVERY);
}

/** Saying it twice does no harm, and it must not get in the way of retrying an action. */
function report(fields) {
  const headers = { "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value };
  return fetch(live.setup.newsUrl, { method: "POST", headers, body: new URLSearchParams(fields) });
}

/** A page that is merely open doesn't count as being here. */
function reportPresence() {
  if (performance.now() - reportedAt < REPORT_EVERY) return;
  reportedAt = performance.now();
  report({}).catch(() => (reportedAt = -Infinity));
}

function setRead(isOpen) {
  setOpen(isOpen);
  if (!isOpen) report({ is_read: true }).then(refresh).catch(() => {});
}

markOwnRows();
live.root.addEventListener("patched", markOwnRows);

if (news) {
  setTimeout(poll, ASK_EVERY);
  live.root.addEventListener("saved", tryToRefresh);
  // It makes room for the item's details.
  live.root.addEventListener("next", () => news.hidden || setRead(false));
  document.addEventListener("visibilitychange", () => document.hidden || tryToRefresh());
  for (const sign of ["pointerdown", "keydown", "wheel"]) addEventListener(sign, reportPresence, { passive: true });
  toggle.addEventListener("click", () => setRead(news.hidden));
  news.addEventListener("click", ({ target }) => {
    if (!target.closest("#hide-news")) return;
    setRead(false);
    toggle.focus();
  });
}
