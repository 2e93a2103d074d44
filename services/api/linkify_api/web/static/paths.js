// The learner's goals and what they know. They are kept in this tab's history entry, so Back and Reload find them.
import { call, element, toast } from "./api.js";
import "./app.js";
import { ignoreSecondClicks } from "./clicks.js";

const form = document.getElementById("learner");
const drawing = document.getElementById("drawing");
const fewest = document.getElementById("fewest");
const lists = { goals: new Map(history.state?.goals), known: new Map(history.state?.known) };
let asking;

function remember() {
  history.replaceState({ goals: [...lists.goals], known: [...lists.known], fewest: fewest.checked, scrolled: scrollY }, "");
}

function chip(list, key, title) {
  const onclick = () => lists[list].delete(key) && draw();
  return element("button", { type: "button", className: "small removable", ariaLabel: `Remove ${title}`, title, onclick }, element("span", {}, title), " ×");
}

/** Show a new path. After a tick, the nearest box that is still there keeps its place on the screen and takes the focus. */
function show(html) {
  const boxes = () => [...drawing.querySelectorAll("[data-key]")];
  const topOf = (box) => box.getBoundingClientRect().top;
  const before = boxes();
  const at = before.indexOf(document.activeElement);
  const nearest = at < 0 ? [] : [...before.slice(at), ...before.slice(0, at).reverse()].map((box) => [box.dataset.key, topOf(box)]);
  drawing.innerHTML = html;
  const after = new Map(boxes().map((box) => [box.dataset.key, box]));
  const [key, top] = nearest.find(([key]) => after.has(key)) ?? [];
  if (key === undefined) return;
  scrollBy(0, topOf(after.get(key)) - top);
  after.get(key).focus({ preventScroll: true });
}

async function draw() {
  remember();
  for (const [list, chosen] of Object.entries(lists)) {
    form.querySelector(`[data-list=${list}] .actions`).replaceChildren(...[...chosen].map((pair) => chip(list, ...pair)));
  }
  asking?.abort();
  asking = new AbortController();
  const cost = fewest.checked ? "count" : "minutes";
  const asked = { vocabulary: form.dataset.vocabulary, goals: [...lists.goals.keys()], known: [...lists.known.keys()], cost };
  try {
    show(asked.goals.length ? await call("POST", "/paths/drawing", asked, asking.signal) : "");
  } catch (error) {
    if (error.name !== "AbortError") toast(error.message);
  }
}

function add(list, { key, code, title }) {
  lists[list].set(key, code ? `${code} ${title}` : title);
  draw();
}

if (form) {
  form.addEventListener("chosen", ({ target, detail }) => add(target.closest("[data-list]").dataset.list, detail));
  form.addEventListener("submit", (event) => event.preventDefault());
  fewest.addEventListener("change", draw);
  drawing.addEventListener("change", ({ target }) => (target.checked ? add("known", target.dataset) : lists.known.delete(target.dataset.key) && draw()));
  drawing.addEventListener("click", remember);
  ignoreSecondClicks(".knowing .tick, .removable");
  const kept = history.state;
  const goal = JSON.parse(form.dataset.goal);
  if (kept) {
    fewest.checked = kept.fewest;
    draw().then(() => scrollTo(0, kept.scrolled));
  } else if (goal) add("goals", goal);
}
