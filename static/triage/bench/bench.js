// Sends the bench's forms without leaving the page, and keeps its counts fresh.

import { listen } from "./keystrokes.js";

const REFRESH_EVERY = 10_000;
const GIVE_UP_AFTER = 15_000;
// A second tap that was meant for the last item must not judge the next.
const SETTLING = 350;

const main = document.querySelector("main");
const scan = document.getElementById("scan");
const field = scan.elements.reference;
const said = document.getElementById("said");
const offline = document.getElementById("offline");
let sending = Promise.resolve();
let sent = 0;
let unsettled = 0;

async function pageFrom(options) {
  const response = await fetch(location.pathname, { ...options, signal: AbortSignal.timeout(GIVE_UP_AFTER) });
  if (response.redirected) location.reload();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.getElementById("work")) throw new Error(`The server answered ${response.status}.`);
  return page;
}

function show(page) {
  offline.hidden = true;
  for (const part of main.querySelectorAll("[data-live]")) Idiomorph.morph(part, page.getElementById(part.id));
}

function say(...parts) {
  said.replaceChildren(...parts);
  if (said.querySelector(".refused")) navigator.vibrate?.(200);
}

function refuse(words) {
  say(Object.assign(document.createElement("span"), { className: "refused", textContent: words }));
}

/** One at a time and in order, so that a scan can follow a verdict at once. */
function send(body) {
  sent += 1;
  main.ariaBusy = ++unsettled > 0;
  sending = sending.then(async () => {
    try {
      const page = await pageFrom({ method: "POST", body });
      const answer = page.getElementById("said");
      show(page);
      say(...answer.childNodes);
    } catch {
      refuse("That did not get through. Try it again.");
    }
    setTimeout(() => (main.ariaBusy = --unsettled > 0), body.has("reference") ? 0 : SETTLING);
  });
}

async function refresh() {
  const before = sent;
  if (unsettled || document.hidden) return;
  try {
    const page = await pageFrom();
    if (sent === before) show(page);
  } catch {
    offline.hidden = false;
  }
}

main.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  if (unsettled && form !== scan) return refuse("That came too soon, so it was not saved. Check the item shown, and try again.");
  send(new FormData(form, event.submitter));
  if (form === scan) field.value = "";
  // Otherwise the next key would be typed into the field, or Enter would press this button again.
  document.activeElement.blur();
});

main.addEventListener("click", ({ target }) => target.closest("#show-keys") && document.getElementById("keys").showModal());
field.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  field.value = "";
  field.blur();
});

const beginnings = () => JSON.parse(document.getElementById("work").dataset.beginnings);
const buttons = () => [...main.querySelectorAll("[data-keys]")];
const buttonFor = (key) => buttons().find((button) => button.dataset.keys.split(" ").includes(key.toLowerCase()));

listen({
  isShortcut: (key) => key === "/" || Boolean(buttonFor(key)),
  mayBeginAnId: (keys) => beginnings().some((start) => start.startsWith(keys.toLowerCase())),
  waiting(key) {
    for (const button of buttons()) button.classList.toggle("waiting", button === buttonFor(key));
  },
  pressed(key) {
    if (key === "/") field.select();
    else buttonFor(key)?.click();
  },
  scanned(keys, { firstCameApart }) {
    const body = new FormData(scan);
    body.set("reference", keys);
    const first = buttonFor(keys[0]);
    // The tail of one serial number is often another, so only a pause can show that a digit was a verdict.
    const mayBeAVerdict = first?.name === "verdict" && (firstCameApart || /^[a-z]/i.test(keys));
    if (mayBeAVerdict && !unsettled) {
      body.set("verdict", first.value);
      body.set("item", first.form.elements.namedItem("item").value);
    }
    send(body);
  },
  typed(text) {
    field.value = text.replace(/^\//, "");
    field.focus();
  },
});

setInterval(refresh, REFRESH_EVERY);
addEventListener("online", refresh);
addEventListener("offline", () => (offline.hidden = false));
document.addEventListener("visibilitychange", refresh);
