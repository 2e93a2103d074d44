// A collection's page: saving its standards, and loading its coverage.
import { busy, call, fragment } from "./api.js";
import "./pending.js";

customElements.define(
  "lazy-fragment",
  class extends HTMLElement {
    async connectedCallback() {
      try {
        this.innerHTML = await fragment(this.dataset.url);
      } catch (error) {
        this.textContent = error.message;
      }
    }
  },
);

// A standard's places are fetched when its square is first opened. The event does not bubble.
document.addEventListener(
  "beforetoggle",
  ({ target }) => {
    const waiting = target.matches("[popover]") && target.querySelector("template");
    if (waiting) waiting.replaceWith(waiting.content);
  },
  true,
);

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.alignment) return;
  event.preventDefault();
  busy(form, async () => {
    await call("PUT", form.dataset.alignment, { within: new FormData(form).getAll("within") });
    location.assign(form.dataset.then);
  });
});
