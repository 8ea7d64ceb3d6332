// Tells a person's single key from a barcode scanner, which types a whole id as fast as it can.

// Longer than the gap between a slow scanner's characters, and too short to be felt as a delay.
const GAP = 150;

/**
 * `pressed` gets a key that came alone, `scanned` a burst that ended with Enter or Tab, and `typed` one that
 * did not end. Nothing is acted on at once, because the id G7 must not mean "good", and then "reason 7".
 */
export function listen({ pressed, scanned, typed }) {
  let burst = "";
  let timer;

  function take() {
    clearTimeout(timer);
    const taken = burst;
    burst = "";
    return taken;
  }

  function settle() {
    const taken = take();
    (taken.length === 1 ? pressed : typed)(taken);
  }

  document.addEventListener("keydown", (event) => {
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (isShortcut || event.target.closest("input, dialog")) return;
    if (burst && ["Enter", "Tab"].includes(event.key)) {
      event.preventDefault();
      scanned(take());
    } else if (event.key.length === 1 && (burst || event.key !== " ")) {
      event.preventDefault();
      if (event.repeat) return;
      burst += event.key;
      clearTimeout(timer);
      // The second timer lets keys that were queued behind a busy moment come in first.
      timer = setTimeout(() => (timer = setTimeout(settle)), GAP);
    }
  });
}
