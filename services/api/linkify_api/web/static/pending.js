// Following work that is under way. A page marks the line that tells of it with `data-pending`.
import { fragment, refresh } from "./api.js";
import "./app.js";

/** While work is pending only its own line is replaced, so that no button changes under the pointer. */
async function follow() {
  const pending = document.querySelector("[data-pending]");
  if (!pending || document.hidden) return;
  const page = new DOMParser().parseFromString(await fragment(location.pathname + location.search), "text/html");
  const latest = page.querySelector("[data-pending]");
  const part = pending.closest("[data-alone]"); // It is renewed alone, so that a form beside it keeps what is typed.
  if (latest?.dataset.pending === pending.dataset.pending) pending.replaceWith(latest);
  else if (part) part.replaceWith(page.getElementById(part.id));
  else await refresh();
}

function followSoon() {
  // A look that fails is made good by the next.
  setTimeout(() => follow().then(followSoon, followSoon), 1000);
}
followSoon();
