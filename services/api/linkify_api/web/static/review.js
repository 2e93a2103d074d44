// The review desk. Each answer is one request, whose response is the next resource's card.
import { busy, call, element, toast } from "./api.js";
import "./app.js";

const desk = document.getElementById("desk");
const card = () => document.getElementById("card");
const choices = () => [...card().querySelectorAll("[name=concept]")];
const exceptions = () => [...card().querySelectorAll("[name=exception]")];
const ticked = (boxes) => boxes.filter((box) => box.checked).map((box) => +box.value);
const done = []; // What can be undone, oldest first.

function step(action, more = {}) {
  return busy(desk, async () => {
    const { resource, blind, single, whole } = card().dataset;
    const { collection } = desk.dataset;
    const within = collection ? { collection } : {};
    const modes = { blind: blind === "true", single: single === "true" };
    const subject = { resource: +resource, whole: whole || null, parts: exceptions().map((box) => +box.value), exceptions: ticked(exceptions()) };
    const asked = { scope: desk.dataset.scope, action, ...subject, ...modes, ...within, ...more };
    const [before, changed] = [card(), choices().filter((choice) => choice.checked !== choice.defaultChecked)];
    const next = await call("POST", "/review/step", asked);
    before.querySelector("#taken")?.remove();
    before.remove();
    desk.innerHTML = next;
    const same = +card().dataset.resource === asked.resource; // Unless another reviewer has it by now.
    if (action === "undo") {
      // An undone card comes back as it was: the consensus may still hold the answer that was just taken back.
      const undone = done.pop();
      if (same) {
        undone.card.dataset.single = asked.single;
        desk.replaceChildren(undone.card);
      }
    } else if (action === "show" || action === "switch") {
      if (same) changed.forEach(keepChoice);
      for (const box of exceptions()) box.checked = asked.exceptions.includes(+box.value);
    } else done.push({ action, card: before, resource: asked.resource, whole: asked.whole, batch: +card().dataset.batch || null });
    const count = done.filter((one) => one.action === "confirm").length;
    document.getElementById("count")?.replaceChildren(count ? `${count} by you just now; ` : "");
    card().querySelector("[data-key=u]").disabled = !done.length;
    document.getElementById("asked").focus();
    const query = new URLSearchParams({ scope: asked.scope, ...within });
    for (const mode in modes) if (asked[mode]) query.set(mode, true);
    history.replaceState(null, "", `?${query}`);
  });
}

function keepChoice(old) {
  const same = choices().find((choice) => choice.value === old.value);
  if (same) same.checked = old.checked;
  else document.getElementById("choices").append(old.parentElement);
}

function confirmTicked() {
  const concepts = ticked(choices());
  if (concepts.length) step("confirm", { concepts });
  else toast("Choose a concept, or press 0 if none applies.");
}

const KEYS = {
  0: () => step("confirm", { concepts: [] }),
  s: () => step("skip"),
  b: () => step("show", { blind: card().dataset.blind !== "true" }),
  o: () => step("switch", { single: card().dataset.single !== "true" }),
  u: () => done.length && step("undo", { resource: done.at(-1).resource, whole: done.at(-1).whole, batch: done.at(-1).batch }),
  ...Object.fromEntries([..."qwer"].map((key) => [key, () => card().querySelector(`[aria-keyshortcuts=${key}]`)?.click()])),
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
  const typing = event.target.matches("input:not([name=concept], [name=exception]), select");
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
