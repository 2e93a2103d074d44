// Confirming many resources of one concept, as one upload of yeses and noes.
import { busy, call, refresh, toast } from "./api.js";
import "./app.js";

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.id !== "batch") return;
  event.preventDefault();
  const boxes = [...form.querySelectorAll("[type=checkbox]")];
  const rows = boxes.map((box) => JSON.stringify({ resource: box.value, concept: form.dataset.concept, vote: box.checked }));
  busy(form, async () => {
    await call("POST", form.dataset.url, rows.join("\n"));
    await refresh();
    scrollTo(0, 0);
    document.querySelector("main").focus();
    toast(`Saved: ${boxes.filter((box) => box.checked).length} yes, ${boxes.filter((box) => !box.checked).length} no.`);
  });
});
