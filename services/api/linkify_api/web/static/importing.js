// Importing files or a folder: dropped or chosen, previewed by a dry run, then sent for good.
import { call, element, root, toast } from "./api.js";
import "./app.js";
import { withoutMedia } from "./book_zip.js";
import { inWordsOf } from "./fields.js";
import { sendFile, showProgress } from "./files.js";
import { filesUnder, packed } from "./packing.js";
import { describe, remember } from "./receipts.js";

const [form, options, file, folder, chosen, books, holds, outcome, buttons, go] =
  ["import", "options", "file", "folder", "chosen", "books", "holds", "outcome", "buttons", "go"].map((id) => document.getElementById(id));
const FOR_VOTES = ["vocabulary", "relation", "base_url", "one_of", "force"];
const { neededEndings, litter } = JSON.parse(form.dataset.packing);
const isLitter = (name) => name.startsWith(".") || litter.includes(name);
const warning = (text) => element("p", { className: "alert" }, inWordsOf(form, text));
const tickedBooks = () => [...books.querySelectorAll(":checked")];
/** The receipts of this file's previews by their query, so that ticking a book does not try the others again. */
const previews = new Map();
/** The fields that were edited since the last preview. They are meant for the file that is chosen next. */
const edited = new Set();
let latest = 0;
let body;

/** Wait for a job, through a restart of the server. A preview that nobody will see is cancelled. */
async function resultOf(job, isOutdated) {
  const path = `/api/v1/jobs/${job.id}`;
  for (let pause = 50; ["queued", "running"].includes(job.state); pause = Math.min(1.3 * pause, 1000)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (isOutdated() && job.parameters.dry_run) {
      await call("POST", `${path}/cancel`);
      break;
    }
    job = await call("GET", path).catch((error) => {
      if (error.code && error.code !== "unavailable") throw error;
      return { ...job, progress: "Waiting for the server. The file is stored." };
    });
    if (!isOutdated()) showProgress(job.progress ?? "Waiting for its turn");
  }
  if (job.state === "failed") throw Object.assign(new Error(job.error.detail), { books: job.error.books });
  if (job.state !== "done") throw new Error("The import was cancelled.");
  return job.result;
}

/** A name as the API takes it: `Géométrie 3` becomes `geometrie-3`. */
function asName(text) {
  if (/^[a-z0-9][\w.-]*$/i.test(text)) return text;
  const letters = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  // Dropping the letters of another script could give two courses one name, so the server refuses those.
  return /[^\P{L}a-z]/u.test(letters) ? text : (letters.match(/[a-z0-9]+/g)?.join("-") ?? text);
}

async function send(given, dryRun, isOutdated) {
  const votes = holds.value === "uploads";
  const fields = given.filter(([name, value]) => value && (!votes || FOR_VOTES.includes(name)));
  const query = new URLSearchParams([...fields, ["filename", body.name], ["dry_run", dryRun], ...(votes ? [["create", true]] : [])]);
  const url = `${root}/api/v1/${votes ? "uploads" : "jobs/imports"}?${query}`;
  if (previews.has(url)) return previews.get(url);
  const answer = await sendFile(url, await withoutMedia(body), dryRun ? "Trying it out" : "Storing", isOutdated);
  const parsed = JSON.parse(answer.response);
  const receipt = answer.status === 202 ? await resultOf(parsed, isOutdated) : parsed;
  if (!receipt.vocabularies.length && query.has("vocabulary") && receipt.counts.votes) receipt.vocabularies = [query.get("vocabulary")];
  if (!dryRun) remember(receipt);
  else if (!isOutdated()) previews.set(url, receipt);
  return receipt;
}

function offerBooks(titles) {
  const ticks = Object.entries(titles).map(([value, title]) =>
    element("label", { className: "tick" }, element("input", { type: "checkbox", value, checked: true }), title));
  books.lastElementChild.replaceChildren(...ticks);
  books.hidden = !ticks.length;
  lockNames();
}

/** Books that were given one name would be taken for editions of each other. */
function lockNames() {
  form.vocabulary.disabled = form.collection.disabled = tickedBooks().length > 1;
}

/** Whether an error only showed what kind of file this is. The form is then set for that kind. */
function adaptTo(error) {
  if (error.books && books.hidden) offerBooks(error.books);
  else if (holds.value !== "uploads" && error.message.includes("this is a votes file")) holds.value = "uploads";
  else return false;
  return true;
}

/** Preview or import the file, or each of its ticked books. */
async function run(dryRun) {
  const turn = ++latest;
  const isOutdated = () => turn !== latest;
  const given = [...new FormData(form)].map(([name, value]) => [name, ["vocabulary", "collection"].includes(name) ? asName(value.trim()) : value]);
  const parts = books.hidden ? [{ name: body.name }] : tickedBooks().map((tick) => ({ name: tick.parentElement.textContent, tick }));
  let isSound = parts.length > 0;
  edited.clear();
  go.disabled = true;
  options.disabled = buttons.hidden = !dryRun; // Nothing may change or hide an import that is under way.
  outcome.replaceChildren(...(isSound ? [] : [warning("Tick a book.")]));
  for (const { name, tick } of parts) {
    const { receipt, error } = await send([...given, ["book", tick?.value]], dryRun, isOutdated).then((receipt) => ({ receipt }), (error) => ({ error }));
    if (isOutdated()) return;
    if (error && dryRun && adaptTo(error)) return run(true);
    outcome.append(error ? warning(tick ? `${name}: ${error.message}` : error.message) : describe(name, receipt));
    if (error) isSound = false;
    else if (tick && !dryRun) tick.checked = false; // Another try takes only the books that failed.
  }
  showProgress("");
  options.disabled = buttons.hidden = false;
  if (dryRun) go.disabled = !isSound;
  else finish(isSound);
}

function finish(isSound) {
  previews.clear();
  if (!isSound) return;
  body = undefined;
  buttons.hidden = true;
  form.reset();
  chosen.textContent = "";
  offerBooks({});
  outcome.querySelector("a.primary").focus();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!body) return toast("Choose a file or a folder first.");
  if (event.submitter !== go) previews.clear();
  run(event.submitter !== go);
});

form.addEventListener("input", ({ target }) => {
  if (target.type === "file") return;
  if (books.contains(target)) {
    lockNames();
    return run(true);
  }
  edited.add(target);
  if (!body) return;
  latest++;
  go.disabled = true;
  showProgress("");
  if (!outcome.querySelector(".alert")) outcome.replaceChildren(element("p", { className: "quiet" }, "The options have changed. Preview the file again."));
});

// The page sends one book after another, so leaving it would drop those that still wait.
addEventListener("beforeunload", (event) => options.disabled && event.preventDefault());

/** Clear the options that were set for an earlier file. */
function clearOptions() {
  const kept = [...edited].map((field) => [field, { value: field.value, checked: field.checked }]);
  form.reset();
  for (const [field, state] of kept) Object.assign(field, state);
}

function choose(files) {
  file.value = folder.value = ""; // So that choosing the same file again, after an edit, is a change.
  if (options.disabled) return toast("Wait until this import has ended.");
  if (!files.length) return toast("The folder has no files.");
  const earlier = body?.name;
  body = packed(files, neededEndings, isLitter);
  if (earlier && earlier !== body.name) clearOptions();
  const isFolder = files.every(({ path }) => path.startsWith(`${body.name}/`));
  chosen.textContent = isFolder ? `The folder ${body.name}` : body.name;
  previews.clear();
  offerBooks({});
  run(true);
}

const withPaths = (files) => [...files].map((one) => ({ path: one.webkitRelativePath || one.name, file: one }));
for (const input of [file, folder]) input.addEventListener("change", () => input.files.length && choose(withPaths(input.files)));

form.addEventListener("dropped", ({ detail: { files, entries } }) => {
  if (entries.some((entry) => entry.isDirectory)) filesUnder(entries, isLitter).then(choose, (error) => toast(error.message));
  else choose(withPaths(files));
});
