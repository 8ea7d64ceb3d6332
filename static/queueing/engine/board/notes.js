// Writing a note in an item's details. A draft waits while the person looks at other items.

import { send } from "./acting.js";
import { live } from "./live.js";

const drafts = new Map();
const itemOf = (element) => element.closest("[data-item]").dataset.item;

function showDraft() {
  const box = document.querySelector(".composer textarea");
  const draft = box && (drafts.get(itemOf(box)) ?? "");
  if (box && box.value !== draft) box.value = draft;
}

function post(item) {
  const text = drafts.get(item) ?? "";
  if (!text.trim()) return;
  send({ act: "note", items: [item] }, { text }, (saved) => {
    // They may have begun another meanwhile.
    if (saved && drafts.get(item).startsWith(text)) drafts.set(item, drafts.get(item).slice(text.length));
    showDraft();
  });
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(".composer textarea")) drafts.set(itemOf(target), target.value);
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches("[data-sends-on-enter]")) return;
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches(".composer")) return;
  event.preventDefault();
  post(itemOf(event.target));
});

// People type during a call, and then press its outcome.
live.root.addEventListener("leaving", ({ detail: items }) => items.forEach(post));
addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.trim())) event.preventDefault();
});
live.root.addEventListener("patched", showDraft);
