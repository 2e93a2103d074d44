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

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.alignment) return;
  event.preventDefault();
  busy(form, async () => {
    await call("PUT", form.dataset.alignment, { within: new FormData(form).getAll("within") });
    location.assign(form.dataset.then);
  });
});
