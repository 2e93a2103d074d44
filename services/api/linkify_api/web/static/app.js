// What every page does. A form or button with `data-call="METHOD PATH"` calls the API and shows the page anew.
import { busy, call, element, fieldsOf, fragment, refresh, root, settled, toast } from "./api.js";
import { ignoreSecondClicks } from "./clicks.js";
import "./finder.js";

ignoreSecondClicks("button[data-call]");

async function perform(control, body) {
  const asked = control.dataset;
  const [method, path] = asked.call.split(" ");
  if (asked.confirm && !confirm(asked.confirm)) return;
  // A page that chose its own subject names it in the address, since the write may change what it would choose.
  const address = control.closest("main")?.querySelector("[data-address]")?.dataset.address;
  if (address) history.replaceState(history.state, "", address);
  const answer = await call(method, path, body).catch((error) => {
    if (error.code === "unauthorized" && asked.then === "/sign-in") return; // To be signed out was the aim.
    if (error.code !== "needs-force") throw error;
    if (!confirm(`${error.message.split(". ")[0]}. Delete their votes too?`)) throw new Error("Nothing was deleted.");
    return call(method, `${path}?force=true`, body);
  });
  if (asked.then) return location.assign(root + asked.then.replace("{name}", answer?.name));
  if ("wait" in asked) await settled(asked.wait || answer.scope).catch(() => {}); // The write has succeeded all the same.
  try {
    await refresh();
  } finally {
    if (asked.secret) reveal(document.querySelector(`form[data-call="${CSS.escape(asked.call)}"]`), answer[asked.secret]);
  }
  if (asked.done) toast(asked.done);
}

function reveal(form, secret) {
  const copy = element("button", { type: "button", className: "small" }, "Copy");
  copy.dataset.copy = "secret";
  const note = element("small", {}, "Copy it now: it is not shown again.");
  form.append(element("div", { className: "secret", role: "status" }, note, element("code", { id: "secret" }, secret), copy));
  copy.focus();
}

async function copy(source) {
  getSelection().selectAllChildren(source);
  await navigator.clipboard?.writeText(source.textContent);
  toast(navigator.clipboard ? "Copied." : "It is selected; copy it with your keyboard.");
}

async function openBranch(button) {
  const list = button.parentElement.querySelector("ul");
  if (!list.children.length) list.innerHTML = await fragment(button.dataset.open);
  list.hidden = !list.hidden;
  button.ariaExpanded = String(!list.hidden);
}

async function showMore(button) {
  const item = button.parentElement;
  item.insertAdjacentHTML("afterend", await fragment(button.dataset.more));
  item.nextElementSibling?.querySelector("a").focus();
  item.remove();
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.call) return;
  event.preventDefault();
  busy(event.target, () => perform(event.target, fieldsOf(event.target)));
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  const asked = button?.dataset ?? {};
  if (asked.call) busy(button, () => perform(button, asked.body && JSON.parse(asked.body)));
  else if (asked.open) busy(button, () => openBranch(button));
  else if (asked.more) busy(button, () => showMore(button));
  else if (asked.copy) busy(button, () => copy(document.getElementById(asked.copy)));
});

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target.open && target.dataset.load) busy(target, async () => (target.lastElementChild.innerHTML = await fragment(target.dataset.load)));
  },
  true,
);

// A chooser goes at once for a pointer. Arrow keys change a select at each press, so a keyboard gets a button.
document.addEventListener("keydown", ({ target, key }) => key === "Tab" || target.closest?.("[data-auto]")?.classList.add("typed"));
document.addEventListener("change", ({ target }) => target.closest("[data-auto]:not(.typed)")?.requestSubmit());

document.addEventListener("chosen", ({ target, detail }) => {
  if (target.closest("[data-jump]")) location.assign(`${root}/concepts/${detail.vocabulary}/${encodeURIComponent(detail.key)}`);
});
