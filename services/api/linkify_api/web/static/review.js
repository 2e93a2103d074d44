// The review desk. Each answer is one request, whose response is the next resource's card.
import { busy, call, element, toast } from "./api.js";
import "./app.js";

const desk = document.getElementById("desk");
const card = () => document.getElementById("card");
const choices = () => [...card().querySelectorAll("[name=concept]")];
const done = []; // What can be undone, oldest first.

function step(action, more = {}) {
  return busy(desk, async () => {
    const { resource, blind } = card().dataset;
    const { collection } = desk.dataset;
    const within = collection ? { collection } : {};
    const asked = { scope: desk.dataset.scope, action, resource: +resource, blind: blind === "true", ...within, ...more };
    const [before, changed] = [card(), choices().filter((choice) => choice.checked !== choice.defaultChecked)];
    const next = await call("POST", "/review/step", asked);
    before.querySelector("#taken")?.remove();
    before.remove();
    desk.innerHTML = next;
    const same = +card().dataset.resource === asked.resource; // Unless another reviewer has it by now.
    if (action === "undo") {
      // An undone card comes back as it was: the consensus may still hold the answer that was just taken back.
      const undone = done.pop();
      if (same) desk.replaceChildren(undone.card);
    } else if (action === "show") {
      if (same) changed.forEach(keepChoice);
    } else done.push({ action, card: before, resource: asked.resource, batch: +card().dataset.batch || null });
    const count = done.filter((one) => one.action === "confirm").length;
    document.getElementById("count")?.replaceChildren(count ? `${count} by you just now; ` : "");
    card().querySelector("[data-key=u]").disabled = !done.length;
    document.getElementById("asked").focus();
    const query = new URLSearchParams({ scope: asked.scope, ...within, ...(card().dataset.blind === "true" && { blind: true }) });
    history.replaceState(null, "", `?${query}`);
  });
}

function keepChoice(old) {
  const same = choices().find((choice) => choice.value === old.value);
  if (same) same.checked = old.checked;
  else document.getElementById("choices").append(old.parentElement);
}

function confirmTicked() {
  const concepts = choices().filter((choice) => choice.checked).map((choice) => +choice.value);
  if (concepts.length) step("confirm", { concepts });
  else toast("Choose a concept, or press 0 if none applies.");
}

const KEYS = {
  0: () => step("confirm", { concepts: [] }),
  s: () => step("skip"),
  b: () => step("show", { blind: card().dataset.blind !== "true" }),
  u: () => done.length && step("undo", { resource: done.at(-1).resource, batch: done.at(-1).batch }),
  "/": () => document.getElementById("other").focus(),
  enter: confirmTicked,
};

function addChoice({ detail: concept }) {
  let choice = choices().find((one) => +one.value === concept.id);
  if (!choice) {
    choice = element("input", { type: card().dataset.type, name: "concept", value: concept.id });
    const number = choices().length < 9 ? element("kbd", {}, choices().length + 1) : "";
    document.getElementById("choices").append(element("label", { className: "choice" }, choice, number, element("span", {}, concept.title)));
  }
  choice.checked = true;
  choice.focus();
}

function onKey(event) {
  const key = event.key.toLowerCase();
  const typing = event.target.matches("input:not([name=concept]), select");
  const activating = key === "enter" && event.target.matches("a, button, summary");
  if (typing || activating || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!(card().dataset.resource || key === "u")) return;
  const action = /^[1-9]$/.test(key) ? () => choices()[key - 1]?.click() : KEYS[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action(); // A key that is held down must not confirm resources unseen.
}

if (desk) {
  document.addEventListener("keydown", onKey);
  desk.addEventListener("chosen", addChoice);
  desk.addEventListener("click", (event) => KEYS[event.target.closest("[data-key]")?.dataset.key]?.());
  desk.addEventListener("submit", (event) => {
    event.preventDefault();
    confirmTicked();
  });
}
