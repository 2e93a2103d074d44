// A collection's page: saving its standards, loading its coverage, and following work that is under way.
import { busy, call, fragment, refresh } from "./api.js";
import "./app.js";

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

/** While work is pending only its own line is replaced, so that no button changes under the pointer. */
async function follow() {
  const pending = document.querySelector("[data-pending]");
  if (!pending || document.hidden) return;
  const page = new DOMParser().parseFromString(await fragment(location.pathname + location.search), "text/html");
  const latest = page.querySelector("[data-pending]");
  if (latest?.dataset.pending === pending.dataset.pending) pending.replaceWith(latest);
  else await refresh();
}

function followSoon() {
  // A look that fails is made good by the next.
  setTimeout(() => follow().then(followSoon, followSoon), 1000);
}
followSoon();
