// What the board says back: aloud to screen readers, and on screen for a few seconds.

const SHOWN_FOR = 6000;
const FOR_EACH_LETTER = 60;

const toast = document.getElementById("toast");
const undoButton = document.getElementById("toast-undo");
let hiding;

export function announce(words) {
  document.getElementById("announcer").textContent = words;
}

export function tell(words, { failed = false, move = "", actions = "" } = {}) {
  announce(words);
  document.getElementById("toast-words").textContent = words;
  // A refusal changed nothing, so the key for undoing still means whatever came before it.
  if (move || actions || !failed) Object.assign(undoButton.dataset, { undo: move, undoActions: actions });
  undoButton.hidden = !move && !actions;
  toast.classList.toggle("failed", failed);
  toast.hidden = false;
  clearTimeout(hiding);
  hiding = setTimeout(() => (toast.hidden = true), SHOWN_FOR + FOR_EACH_LETTER * words.length);
}
