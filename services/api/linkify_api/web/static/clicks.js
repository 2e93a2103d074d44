// The second click of a double click must not act on what the first one brought up.
import { element, pause } from "./api.js";

const SLOWEST_DOUBLE_CLICK = 800;

/** Cover the place of a control until its work is done, and a moment longer. The keyboard and the rest of the page keep working. */
async function cover(control) {
  const { top, left, width, height } = control.getBoundingClientRect();
  const shield = element("div", { className: "shield", onmousedown: (event) => event.preventDefault() });
  Object.assign(shield.style, { top: `${top}px`, left: `${left}px`, width: `${width}px`, height: `${height}px` });
  document.body.append(shield);
  do await pause(50);
  while (control.closest("[aria-busy=true]"));
  await pause(SLOWEST_DOUBLE_CLICK);
  shield.remove();
}

/** For controls whose click puts something else under the pointer. */
export function ignoreSecondClicks(selector) {
  const onClick = ({ target, detail }) => {
    const control = detail && target.closest(selector); // A click by the keyboard has no `detail`.
    if (control) cover(control);
  };
  document.addEventListener("click", onClick, true);
}
