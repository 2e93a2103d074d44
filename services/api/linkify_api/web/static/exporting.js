// Giving a course's file back with its tags.
import { call, element, root, settled, toast } from "./api.js";
import "./app.js";
import { inWordsOf } from "./fields.js";
import { sendFile, showProgress } from "./files.js";

const [form, file, outcome, go] = ["export", "file", "outcome", "go"].map((id) => document.getElementById(id));
let latest = 0;
let copy;

function clear() {
  latest++;
  URL.revokeObjectURL(copy);
  outcome.replaceChildren();
  showProgress("");
  go.hidden = go.disabled = false;
}

function describe(summary, name) {
  const number = (count) => count.toLocaleString("en");
  const download = name.replace(/(\.tar)?\.[^.]*$|$/i, "-tagged$&");
  return [
    element("h2", {}, summary.changed_files ? "Your copy is ready" : "There is nothing to add", " ", element("span", { className: "chip" }, summary.format)),
    element("ul", { className: "rows" },
      element("li", {}, `Resources with tags: ${number(summary.tagged)} of ${number(summary.resources)}. Tags: ${number(summary.tags)}.`),
      ...summary.notes.map((note) => element("li", { className: "quiet" }, inWordsOf(form, note)))),
    ...(summary.changed_files ? [element("p", { className: "actions" }, element("a", { href: copy, download, className: "button primary" }, `Download ${download}`))] : []),
  ];
}

async function run(isOutdated) {
  const [chosen] = file.files;
  const query = new URLSearchParams([...[...new FormData(form)].filter(([, value]) => value), ["filename", chosen.name]]);
  showProgress("Waiting for the latest votes to count");
  const stale = await call("GET", `/api/v1/scopes?stale=true&vocabulary=${query.get("vocabulary")}`);
  await Promise.all(stale.items.map((scope) => settled(scope.name)));
  if (isOutdated()) return [];
  const answer = await sendFile(`${root}/api/v1/exports/course?${query}`, chosen, "Adding the tags", isOutdated, "blob");
  if (isOutdated()) return [];
  copy = URL.createObjectURL(answer.response);
  go.hidden = true;
  return describe(JSON.parse(answer.getResponseHeader("Linkify-Export")), chosen.name);
}

if (form) {
  form.addEventListener("input", clear);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    clear();
    const turn = latest;
    const isOutdated = () => turn !== latest;
    go.disabled = true;
    const shown = await run(isOutdated).catch((error) => [element("p", { className: "alert" }, inWordsOf(form, error.message))]);
    if (isOutdated()) return;
    showProgress("");
    go.disabled = false;
    outcome.replaceChildren(...shown);
    outcome.querySelector("a")?.focus();
  });
  form.addEventListener("dropped", ({ detail: { files, entries } }) => {
    if (files.length > 1 || entries[0]?.isDirectory) return toast("Pack the folder or the files as one zip, and drop that.");
    const chosen = new DataTransfer();
    chosen.items.add(files[0]);
    file.files = chosen.files;
    clear();
  });
}
