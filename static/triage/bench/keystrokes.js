// Tells a person's single key from an id, which a scanner types as fast as it can and a person slowly.

// Longer than the gap between a slow scanner's characters, and too short to be felt as a delay.
const SCANNER_GAP = 150;
// Longer than the gap between a slow typist's.
const TYPING_GAP = 1200;
// A scanner's gaps are all alike, give or take this.
const JITTER = 25;

function firstCameApart(times) {
  const [first, ...others] = times.slice(1).map((time, place) => time - times[place]);
  return others.length > 0 && first > 2 * Math.max(...others) + JITTER;
}

/**
 * `pressed` gets a shortcut that came alone, `scanned` a burst that ended with Enter or Tab, and `typed` the start of
 * anything else. Nothing is acted on at once, because the id G7 must not mean "good", and then "reason 7".
 * `waiting` gets a shortcut for as long as it may yet turn out to begin an id.
 */
export function listen({ isShortcut, mayBeginAnId, waiting, pressed, scanned, typed }) {
  let lone = "";
  let burst = "";
  let times = [];
  let timer;

  function after(delay, action) {
    clearTimeout(timer);
    // The second timer lets keys that were queued behind a busy moment come in first.
    timer = setTimeout(() => (timer = setTimeout(action)), delay);
  }

  function take() {
    clearTimeout(timer);
    const taken = { lone, burst, firstCameApart: firstCameApart(times) };
    lone = burst = "";
    times = [];
    waiting("");
    return taken;
  }

  function settle() {
    const keys = take();
    const text = keys.lone + keys.burst;
    // Whoever presses a key again while it waits is confirming it.
    if (keys.lone === keys.burst && !mayBeginAnId(text)) return pressed(keys.lone);
    if (text.length > 1 || !isShortcut(text)) return typed(text);
    if (!mayBeginAnId(text)) return pressed(text);
    waiting((lone = text));
    after(TYPING_GAP - SCANNER_GAP, () => pressed(take().lone));
  }

  function end() {
    const keys = take();
    // One more key and Enter is a person finishing a very short id. A scanner would have sent several.
    if (keys.burst.length === 1) return scanned(keys.lone + keys.burst, keys);
    if (keys.lone) pressed(keys.lone);
    if (keys.burst) scanned(keys.burst, keys);
  }

  document.addEventListener("keydown", (event) => {
    const hasModifier = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (hasModifier || event.target.closest("input, dialog")) return;
    const isUnderWay = Boolean(lone || burst);
    if (isUnderWay && ["Enter", "Tab"].includes(event.key)) {
      event.preventDefault();
      end();
    } else if (isUnderWay && ["Escape", "Backspace"].includes(event.key)) {
      take();
    } else if (event.key.length === 1 && (burst || event.key !== " ")) {
      event.preventDefault();
      if (event.repeat) return;
      burst += event.key;
      times.push(event.timeStamp);
      after(SCANNER_GAP, settle);
    }
  });
}
