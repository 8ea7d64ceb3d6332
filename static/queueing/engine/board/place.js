// The person's place in the list: the row whose details are open or, with none open, the one that has the focus.

import { go, live } from "./live.js";

export const rowOf = (item) => document.getElementById(`row-${item}`);
export const openItem = () => new URLSearchParams(location.search).get("item");
export const currentRow = () => (openItem() ? rowOf(openItem()) : document.activeElement.closest("#rows > tr"));

export function addressWith(item) {
  const url = new URL(location.href);
  if (item) url.searchParams.set("item", item);
  else url.searchParams.delete("item");
  return url;
}

/** Marks the row at once. Details that are open follow with the next refresh. */
export function markRow(row) {
  row?.focus();
  if (!openItem()) return;
  history.replaceState(null, "", addressWith(row?.dataset.item));
  for (const other of live.rows.children) other.classList.toggle("chosen", other === row);
}

export async function goToRow(row) {
  const detailsAreOpen = Boolean(openItem());
  markRow(row);
  if (detailsAreOpen) await live.refresh();
}

export function open(row) {
  row.focus({ preventScroll: true });
  return go(addressWith(row.dataset.item));
}

export function showOpenRow() {
  const row = currentRow();
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

/** The rows to go on to when this one has left: those below it as they are shown now, and then those above. */
export function successorsOf(row) {
  const items = [...live.rows.children].map((other) => other.dataset.item);
  const place = row.sectionRowIndex;
  const firstOfNextPage = live.rows.lastElementChild.dataset.next;
  return [...items.slice(place + 1), firstOfNextPage, ...items.slice(0, place).reverse()];
}

/** Another page or tab starts at its first row, so that no key reaches back to one that is no longer shown. */
export async function turnTo(address) {
  const detailsWereOpen = Boolean(openItem());
  const hadPlace = Boolean(currentRow());
  const url = new URL(address);
  url.searchParams.delete("item");
  document.activeElement.closest("#rows > tr")?.blur();
  await go(url);
  scrollTo(0, 0);
  const first = live.rows.firstElementChild;
  if (!first || !hadPlace) return;
  first.focus({ preventScroll: true });
  if (detailsWereOpen) await go(addressWith(first.dataset.item), { replace: true });
}

export function isInView(row) {
  const { top, bottom } = row.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}
