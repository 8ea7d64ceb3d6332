// Offers the chosen column's values as buttons, which add to what is typed or take from it.

const inUse = JSON.parse(document.getElementById("values-in-use").textContent);
const field = document.getElementById("id_value");
const column = document.getElementById("id_attribute");
const queue = document.getElementById("id_queue");
const offer = document.getElementById("offered-values");
const buttons = offer.querySelector("div");

const WRITTEN_VALUE = /\s*"(?:[^"]|"")*"|[^,]+/g;

function typed() {
  const values = field.value.match(WRITTEN_VALUE) ?? [];
  return values.map((value) => value.trim()).filter(Boolean);
}

function isSame(one, other) {
  return one.toLowerCase() === other.toLowerCase();
}

function markTyped() {
  for (const button of buttons.children) {
    button.ariaPressed = typed().some((value) => isSame(value, button.value));
  }
}

function toggle({ target }) {
  const others = typed().filter((value) => !isSame(value, target.value));
  if (target.ariaPressed === "false") others.push(target.value);
  field.value = others.join(", ");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function buttonFor([value, written]) {
  const button = document.createElement("button");
  Object.assign(button, { type: "button", textContent: value, value: written });
  button.addEventListener("click", toggle);
  return button;
}

function showOffer() {
  const columns = queue ? inUse[queue.value] : Object.values(inUse)[0];
  const values = new Map(columns).get(column.value) ?? [];
  buttons.replaceChildren(...values.map(buttonFor));
  offer.hidden = !values.length;
  markTyped();
}

field.parentElement.append(offer);
field.addEventListener("input", markTyped);
column.addEventListener("change", showOffer);
queue?.addEventListener("change", showOffer);
showOffer();
