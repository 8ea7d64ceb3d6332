// The filters and the address follow each other.

import { go, live } from "./live.js";

const TYPING_PAUSE = 200;
const filters = document.getElementById("filters");
const whose = document.getElementById("whose");
let typing = null;
let searched = "";

function apply(changed) {
  clearTimeout(typing);
  typing = null;
  const url = new URL(location.href);
  url.searchParams.delete("page");
  for (const [name, value] of new FormData(filters)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  if (changed === whose) url.searchParams.delete("who");
  if (changed === whose && whose.value) url.searchParams.set("who", whose.value);
  go(url, { replace: true });
}

function followTheAddress() {
  if (typing) return;
  const query = new URLSearchParams(location.search);
  for (const name of new Set([...filters.elements].map((field) => field.name))) {
    const field = filters.elements.namedItem(name);
    const value = query.get(name) ?? "";
    if (field && field.value !== value) field.value = value;
  }
  // A colleague's items are none of All, Mine and Unassigned.
  const who = query.get("who") ?? "";
  for (const segment of filters.elements.who) segment.checked = segment.value === who;
  whose.value = who.startsWith("@") ? who : "";
}

/** Finished items are slow to search, so they are fetched after the list, and never polled. */
async function searchTheFinished({ again = false } = {}) {
  const query = new URLSearchParams(location.search);
  const words = live.isPast ? "" : (query.get("q") ?? "").trim();
  if (words === searched && !again) return;
  searched = words;
  let html = "";
  try {
    const asked = new URLSearchParams({ q: words, team: query.get("team") ?? "" });
    const response = words && (await fetch(`${live.setup.finishedUrl}?${asked}`));
    if (response?.ok && !response.redirected) html = await response.text();
  } catch {
    searched = null;
    return;
  }
  if (words === searched) document.getElementById("finished").innerHTML = html;
}

filters.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  if (target.matches("#search")) typing = setTimeout(apply, TYPING_PAUSE);
  else apply(target);
});
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  apply();
});
document.getElementById("save-filter").addEventListener("submit", ({ target }) => {
  target.elements.query.value = location.search.slice(1);
});
document.getElementById("look-back").addEventListener("submit", (event) => {
  event.preventDefault();
  const url = new URL(location.href);
  url.searchParams.set("at", event.target.elements.at.value);
  url.searchParams.delete("page");
  location.assign(url);
});

live.root.addEventListener("patched", () => {
  followTheAddress();
  searchTheFinished();
});
live.root.addEventListener("saved", () => searchTheFinished({ again: true }));
searchTheFinished();
