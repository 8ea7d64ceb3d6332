// What the board says back: aloud to screen readers, and on screen for a few seconds.

const SHOWN_FOR = 6000;
const FOR_EACH_LETTER = 60;

const toast = document.getElementById("toast");
const undoButton = document.getElementById("toast-undo");
let hiding;

export function announce(words) {
  document.getElementById("announcer").textContent = words;
}

/** The move or the actions that were saved last, if they can be undone. */
export const undoable = () => ({ move: undoButton.dataset.undo, actions: undoButton.dataset.undoActions });

export function forgetUndo() {
  Object.assign(undoButton.dataset, { undo: "", undoActions: "" });
}

export function tell(words, { failed = false, warns = false, move = "", actions = "" } = {}) {
  announce(words);
  document.getElementById("toast-words").textContent = words;
  // A refusal changed nothing, so the key for undoing still means whatever came before it.
  if (!failed) Object.assign(undoButton.dataset, { undo: move, undoActions: actions });
  undoButton.hidden = !move && !actions;
  toast.classList.toggle("failed", failed || warns);
  toast.hidden = false;
  clearTimeout(hiding);
  hiding = setTimeout(() => (toast.hidden = true), SHOWN_FOR + FOR_EACH_LETTER * words.length);
}

/** News from a colleague, which leaves the key for undoing as it was. */
export function mention(words) {
  const last = undoable();
  tell(words);
  Object.assign(undoButton.dataset, { undo: last.move ?? "", undoActions: last.actions ?? "" });
}

export const refuse = (words) => tell(words, { failed: true });
