// Suggesting an outside resource, and an admin's decision on it.
import { busy, call, element, fieldsOf, refresh, root } from "./api.js";

const linkTo = (resource) => element("a", { href: `${root}/resources/${resource.id}` }, resource.title);

/** Say how it went under the form, which a refresh may have folded. */
function tell(...words) {
  const status = document.getElementById("suggested");
  status.closest("details").open = true;
  status.replaceChildren(...words);
  Object.assign(status, { tabIndex: -1 }).focus();
}

async function send(suggestion) {
  const resource = await call("POST", "/api/v1/resources/suggestions", suggestion);
  await refresh();
  if (resource.status === "proposed") tell("Thank you. An admin will look at it.");
  else if (suggestion.concept) tell("Your tag on ", linkTo(resource), " counts as a vote.");
  else tell("Added ", linkTo(resource), ".");
}

/** No admin sees a tag on a resource that is live already, so such a tag is made only on request. */
async function suggest(suggestion) {
  const { items: [known] } = await call("GET", `/api/v1/resources?${new URLSearchParams({ url: suggestion.url })}`);
  if (!known) return send(suggestion);
  const tag = element("button", { type: "button", className: "small" }, "Tag it with this concept");
  tag.addEventListener("click", () => busy(tag, () => send(suggestion)));
  const offer = suggestion.concept ? ["You can tag it yourself, which counts as a vote at once. ", tag] : [];
  tell("Linkify already has this address, as ", linkTo(known), ". Nothing was suggested. ", ...offer);
}

/** The row stays in its place, so that a second click cannot land on the next suggestion. */
async function decide(actions, pressed) {
  const { seen } = pressed.dataset;
  const path = `/api/v1/resources/${actions.dataset.suggestion}`;
  await (seen ? call("PATCH", path, JSON.parse(seen)) : call("DELETE", `${path}?force=true`));
  pressed.textContent = seen ? "Approved" : "Rejected";
  for (const button of actions.children) button.disabled = true;
  Object.assign(actions, { tabIndex: -1 }).focus();
}

document.addEventListener("submit", (event) => {
  if (event.target.id !== "suggest") return;
  event.preventDefault();
  busy(event.target, () => suggest(fieldsOf(event.target)));
});

document.addEventListener("click", ({ target }) => {
  const actions = target.closest("[data-suggestion]");
  if (actions && target.matches("button")) busy(actions, () => decide(actions, target));
});
