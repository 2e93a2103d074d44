// The review desk. Each answer is one request, whose response is the next resource's card.
import { busy, call, element, toast } from "./api.js";
import "./app.js";
import { ignoreSecondClicks } from "./clicks.js";
import { named } from "./finder.js";

const desk = document.getElementById("desk");
const card = () => document.getElementById("card");
const choices = () => [...card().querySelectorAll("[name=concept]")];
const exceptions = () => [...card().querySelectorAll("[name=exception]")];
const ticked = (boxes) => boxes.filter((box) => box.checked).map((box) => +box.value);
const changes = (form) => [...form.querySelectorAll("[name=concept]")].filter((choice) => choice.checked !== choice.defaultChecked);
const done = []; // What can be undone, oldest first.
let undosWaiting = 0; // Presses of Undo while a step is on its way.

const isBusy = () => desk.ariaBusy === "true";
const undoButton = () => card().querySelector("[data-key=u]");
const focusCard = () => document.getElementById("asked").focus({ preventScroll: true });

/** Take a step, and then any Undo that was pressed meanwhile. After a failure that would undo an earlier answer. */
async function step(action, more) {
  if (isBusy()) return;
  const before = card();
  undoButton().disabled = false;
  await send(action, more);
  undoButton().disabled = !done.length;
  if (card() === before || !done.length) undosWaiting = 0;
  if (!undosWaiting) return;
  undosWaiting--;
  undo();
}

function undo() {
  const last = done.at(-1);
  if (isBusy()) undosWaiting++;
  else if (last) step("undo", { resource: last.resource, whole: last.whole, batch: last.batch, shown: +last.card.dataset.shown });
}

function send(action, more = {}) {
  return busy(desk, async () => {
    const { resource, blind, single, whole } = card().dataset;
    const { collection } = desk.dataset;
    const within = collection ? { collection } : {};
    const modes = { blind: blind === "true", single: single === "true" };
    const subject = { resource: +resource, shown: +card().dataset.shown, whole: whole || null, parts: exceptions().map((box) => +box.value), exceptions: ticked(exceptions()) };
    const asked = { scope: desk.dataset.scope, action, ...subject, ...modes, ...within, ...more };
    const before = card();
    const next = await call("POST", "/review/step", asked);
    before.querySelector("#taken")?.remove();
    before.remove();
    desk.innerHTML = next;
    const same = +card().dataset.resource === asked.resource; // Unless another reviewer has it by now.
    if (action === "undo") {
      // An undone card comes back as it was: the consensus may still hold the answer that was just taken back.
      const undone = done.pop();
      if (same && undone.card.dataset.blind === blind) {
        undone.card.dataset.single = asked.single;
        desk.replaceChildren(undone.card);
      } else if (same) keepMarks(undone.card);
    } else if (action === "show" || action === "switch") {
      if (same) keepMarks(before);
    } else done.push({ action, card: before, resource: asked.resource, whole: asked.whole, batch: +card().dataset.batch || null });
    const count = done.filter((one) => one.action === "confirm").length;
    document.getElementById("count")?.replaceChildren(count ? `${count} by you just now; ` : "");
    if (desk.getBoundingClientRect().top < 0) desk.scrollIntoView();
    focusCard();
    const query = new URLSearchParams({ scope: asked.scope, ...within });
    for (const mode in modes) if (asked[mode]) query.set(mode, true);
    history.replaceState(null, "", `?${query}`);
  });
}

/** Carry what the reviewer ticked or unticked over to a new rendering of the same card. */
function keepMarks(old) {
  changes(old).forEach(keepChoice);
  const excepted = ticked([...old.querySelectorAll("[name=exception]")]);
  for (const box of exceptions()) box.checked = excepted.includes(+box.value);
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

function tick(box) {
  box?.click();
  box?.scrollIntoView({ block: "nearest" });
}

function startSearch() {
  const input = document.getElementById("other");
  input.focus({ preventScroll: true });
  input.select();
  input.scrollIntoView({ block: "nearest" });
}

const KEYS = {
  0: () => step("confirm", { concepts: [] }),
  s: () => step("skip"),
  b: () => step("show", { blind: card().dataset.blind !== "true" }),
  o: () => step("switch", { single: card().dataset.single !== "true" }),
  u: undo,
  ...Object.fromEntries([..."qwer"].map((key) => [key, () => tick(card().querySelector(`[aria-keyshortcuts=${key}]`))])),
  "/": startSearch,
  enter: confirmTicked,
};

function addChoice({ detail: concept }) {
  let choice = choices().find((one) => +one.value === concept.id);
  if (!choice) {
    choice = element("input", { type: card().dataset.type, name: "concept", value: concept.id });
    const number = choices().length < 9 ? element("kbd", {}, choices().length + 1) : "";
    document.getElementById("choices").append(element("label", { className: "choice" }, choice, number, element("span", {}, ...named(concept))));
  }
  choice.checked = true;
  choice.focus();
  choice.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  const key = event.key.toLowerCase();
  const typing = event.target.matches("input:not([name=concept], [name=exception]), select");
  const activating = key === "enter" && event.target.matches("a, button, summary");
  if (typing || activating || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!(card().dataset.resource || key === "u")) return;
  const action = /^[1-9]$/.test(key) ? () => tick(choices()[key - 1]) : KEYS[key];
  if (!action) return;
  event.preventDefault();
  if (event.repeat) return; // A key that is held down must not confirm resources unseen.
  if (key === "u" || !isBusy()) action();
}

function onClick(event) {
  // Focus leaves a link that was followed, or a list that was unfolded by pointer, so that Enter confirms again.
  if (event.target.closest(event.detail ? "a, summary" : "a")) focusCard();
  const button = event.target.closest("button");
  if (button && !event.button) KEYS[button.dataset.key]?.();
}

/** Choosing another collection or vocabulary stays in the same modes. */
function keepModes({ formData }) {
  for (const mode of ["blind", "single"]) if (card().dataset[mode] === "true") formData.set(mode, true);
}

if (desk) {
  ignoreSecondClicks("#card .keys button");
  document.addEventListener("keydown", onKey);
  desk.addEventListener("chosen", addChoice);
  desk.addEventListener("click", onClick);
  desk.addEventListener("auxclick", onClick);
  document.querySelector("main .heading").addEventListener("formdata", keepModes);
  desk.addEventListener("submit", (event) => {
    event.preventDefault();
    confirmTicked();
  });
}
