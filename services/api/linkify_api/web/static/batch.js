// Confirming many resources of one concept. Each page is one request, whose response is the next page.
import { busy, call, toast } from "./api.js";
import { ignoreSecondClicks } from "./clicks.js";
import "./app.js";

const desk = document.getElementById("pages");
const form = () => document.getElementById("batch");
const ids = (selector) => [...form().querySelectorAll(selector)].map((box) => +box.value);
const done = []; // The confirmed pages, oldest first.

/** Say what Confirm would save. */
function tally() {
  const [yes, no] = [ids(":checked").length, ids("[type=checkbox]:not(:checked)").length];
  document.getElementById("tally")?.replaceChildren(`${yes} yes, ${no} no`);
  document.getElementById("all")?.replaceChildren(no ? "Tick all" : "Untick all");
}

function tickAll() {
  const boxes = [...form().querySelectorAll("[type=checkbox]")];
  const checked = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = checked;
  tally();
}

async function step(action, page) {
  const { scope, concept, collection } = desk.dataset;
  desk.innerHTML = await call("POST", "/review/batches/step", { action, scope, concept, collection: collection || null, ...page });
  tally();
  scrollTo(0, 0);
  form().focus({ preventScroll: true });
  const { position, saved } = form().dataset;
  if (action === "undo") done.pop();
  else if (position) done.push({ ...page, position: +position });
  document.getElementById("undo").disabled = !done.length;
  toast(action === "undo" ? "Your answers on that page are taken back." : (saved ?? ""));
}

desk.addEventListener("submit", (event) => {
  event.preventDefault();
  busy(desk, () => step("confirm", { resources: ids("[type=checkbox]"), ticked: ids(":checked"), shown: +form().dataset.shown }));
});

desk.addEventListener("click", ({ target }) => {
  if (target.id === "undo") busy(desk, () => step("undo", done.at(-1)));
  else if (target.id === "all") tickAll();
});
desk.addEventListener("change", tally);
ignoreSecondClicks("#batch .primary, #undo");
tally();
