import { live } from "./live.js";
import { pickUp } from "./moves.js";

let carried;

if (!live.readOnly) {
  Sortable.create(live.rows, {
    filter: "button, input",
    preventOnFilter: false,
    // Sortable's own dragging behaves alike in every browser, which the native kind does not.
    forceFallback: true,
    fallbackTolerance: 4,
    // A finger has to rest on a row first, or the list could not be scrolled.
    delay: 250,
    delayOnTouchOnly: true,
    ghostClass: "carried",
    onStart: ({ item }) => (carried = pickUp(item)),
    onEnd: () => carried.putDown(),
  });
}
