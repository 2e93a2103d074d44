// The second click of a double click must not act on what the first one brought up.

const SLOWEST_DOUBLE_CLICK = 1000;

/** Call it when new content appears under the pointer. The keyboard keeps working. */
export function ignoreClicksBriefly(container) {
  container.style.pointerEvents = "none";
  setTimeout(() => (container.style.pointerEvents = ""), SLOWEST_DOUBLE_CLICK);
}
