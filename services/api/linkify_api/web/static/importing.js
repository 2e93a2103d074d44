// Importing files or a folder: dropped or chosen, previewed by a dry run, then sent for good.
import { call, element, root, toast } from "./api.js";
import "./app.js";
import { acceptDrops, sendFile, showProgress } from "./files.js";
import { filesUnder, packed } from "./packing.js";

const [form, file, folder, chosen, holds, outcome, go] = ["import", "file", "folder", "chosen", "holds", "outcome", "go"].map((id) => document.getElementById(id));
const FOR_VOTES = ["vocabulary", "base_url", "one_of"];
const { neededEndings, litter } = JSON.parse(form.dataset.packing);
const isLitter = (name) => name.startsWith(".") || litter.includes(name);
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
  if (job.state !== "done") throw new Error(job.state === "failed" ? job.error.detail : "The import was cancelled.");
  return job.result;
}

async function send(dryRun, isOutdated) {
  const votes = holds.value === "uploads";
  const given = [...new FormData(form)].filter(([name, value]) => value && (!votes || FOR_VOTES.includes(name)));
  const query = new URLSearchParams([...given, ["filename", body.name], ["dry_run", dryRun], ...(votes ? [["create", true]] : [])]);
  const answer = await sendFile(`${root}/api/v1/${votes ? "uploads" : "jobs/imports"}?${query}`, body, dryRun ? "Trying it out" : "Storing");
  const parsed = JSON.parse(answer.response);
  return answer.status === 202 ? resultOf(parsed, isOutdated) : parsed;
}

function describe(receipt) {
  const lines = Object.entries(receipt.counts).flatMap(([things, counts]) => {
    const parts = Object.entries(counts).filter(([, count]) => count).map(([what, count]) => `${count.toLocaleString("en")} ${what}`);
    return parts.length ? [element("li", {}, element("b", {}, things), `: ${parts.join(", ")}`)] : [];
  });
  const heading = receipt.dry_run ? "Preview: nothing has changed yet" : "Imported";
  const links = receipt.dry_run ? [] : receipt.vocabularies.map((name) => element("a", { href: `${root}/vocabularies/${name}`, className: "button" }, name));
  return [
    element("h2", {}, heading, " ", element("span", { className: "chip" }, receipt.format ?? "votes")),
    element("ul", { className: "rows" }, ...lines, ...receipt.notes.map((note) => element("li", { className: "quiet" }, note))),
    element("p", { className: "actions" }, ...links),
  ];
}

async function run(dryRun) {
  const turn = ++latest;
  const isOutdated = () => turn !== latest;
  go.disabled = true;
  outcome.replaceChildren();
  const asVotes = (error) => {
    if (holds.value === "uploads" || !error.message.includes("this is a votes file")) throw error;
    holds.value = "uploads";
    return send(dryRun, isOutdated);
  };
  const shown = await send(dryRun, isOutdated).catch(asVotes).then(describe, (error) => [element("p", { className: "alert" }, error.message)]);
  if (isOutdated()) return; // The options have changed since.
  showProgress("");
  outcome.replaceChildren(...shown);
  go.disabled = !dryRun || shown.length === 1;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (body) run(event.submitter !== go);
  else outcome.replaceChildren(element("p", { className: "alert" }, "Choose a file or a folder first."));
});
form.addEventListener("input", () => {
  latest++;
  go.disabled = true;
  showProgress("");
});

function choose(files) {
  file.value = folder.value = ""; // So that choosing the same file again, after an edit, is a change.
  if (!files.length) return outcome.replaceChildren(element("p", { className: "alert" }, "The folder has no files."));
  body = packed(files, neededEndings, isLitter);
  const isFolder = files.every(({ path }) => path.startsWith(`${body.name}/`));
  const others = files.length > 1 ? ` and ${(files.length - 1).toLocaleString("en")} more` : "";
  chosen.textContent = isFolder ? `The folder ${body.name}` : body.name + others;
  run(true);
}

const withPaths = (files) => [...files].map((one) => ({ path: one.webkitRelativePath || one.name, file: one }));
for (const input of [file, folder]) input.addEventListener("change", () => input.files.length && choose(withPaths(input.files)));

acceptDrops(file.closest(".drop"), (files, entries) => {
  if (entries.some((entry) => entry.isDirectory)) filesUnder(entries, isLitter).then(choose, (error) => toast(error.message));
  else choose(withPaths(files));
});
