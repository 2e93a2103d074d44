// The learner's goals and what they know, kept in this page alone.
import { call, element, toast } from "./api.js";
import "./app.js";

const form = document.getElementById("learner");
const drawing = document.getElementById("drawing");
const lists = { goals: new Map(), known: new Map() };
let asking;

function chip(list, key, title) {
  const onclick = () => lists[list].delete(key) && draw();
  return element("button", { type: "button", className: "small removable", ariaLabel: `Remove ${title}`, onclick }, `${title.slice(0, 40)} ×`);
}

async function draw() {
  for (const [list, chosen] of Object.entries(lists)) {
    form.querySelector(`[data-list=${list}] .actions`).replaceChildren(...[...chosen].map((pair) => chip(list, ...pair)));
  }
  asking?.abort();
  asking = new AbortController();
  const cost = document.getElementById("fewest").checked ? "count" : "minutes";
  const asked = { vocabulary: form.dataset.vocabulary, goals: [...lists.goals.keys()], known: [...lists.known.keys()], cost };
  const ticking = drawing.contains(document.activeElement);
  try {
    drawing.innerHTML = asked.goals.length ? await call("POST", "/paths/drawing", asked, asking.signal) : "";
    if (ticking) drawing.querySelector("[data-key]")?.focus();
  } catch (error) {
    if (error.name !== "AbortError") toast(error.message);
  }
}

function add(list, { key, title }) {
  lists[list].set(key, title);
  draw();
}

if (form) {
  form.addEventListener("chosen", ({ target, detail }) => add(target.closest("[data-list]").dataset.list, detail));
  form.addEventListener("submit", (event) => event.preventDefault());
  document.getElementById("fewest").addEventListener("change", draw);
  drawing.addEventListener("change", ({ target }) => add("known", target.dataset));
  const goal = JSON.parse(form.dataset.goal);
  if (goal) add("goals", goal);
}
