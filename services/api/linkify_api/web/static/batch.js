// Confirming many resources of one concept. Each page is one request, whose response is the next page.
import { busy, call, toast } from "./api.js";
import { ignoreClicksBriefly } from "./clicks.js";
import "./app.js";

const desk = document.getElementById("pages");
const form = () => document.getElementById("batch");
const ids = (selector) => [...form().querySelectorAll(selector)].map((box) => +box.value);
const done = []; // The confirmed pages, oldest first.

async function step(action, page) {
  const { scope, concept, collection } = desk.dataset;
  desk.innerHTML = await call("POST", "/review/batches/step", { action, scope, concept, collection: collection || null, ...page });
  ignoreClicksBriefly(desk);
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

desk.addEventListener("click", ({ target }) => target.id === "undo" && busy(desk, () => step("undo", done.at(-1))));
