// Importing a file: dropped or chosen, previewed by a dry run, then sent for good.
import { call, element, headers, problemOf, root } from "./api.js";
import "./app.js";

const [form, file, holds, outcome, progress, go] = ["import", "file", "holds", "outcome", "progress", "go"].map((id) => document.getElementById(id));
const FOR_VOTES = ["vocabulary", "base_url", "one_of"];
let latest = 0;

function showProgress(text, done, total) {
  const [bar, label] = progress.children;
  progress.hidden = !text;
  label.textContent = text;
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
}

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

// fetch cannot report how much of a body has been sent.
function send(dryRun, isOutdated) {
  const votes = holds.value === "uploads";
  const given = [...new FormData(form)].filter(([name, value]) => value && (!votes || FOR_VOTES.includes(name)));
  const query = new URLSearchParams([...given, ["filename", file.files[0].name], ["dry_run", dryRun], ...(votes ? [["create", true]] : [])]);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `${root}/api/v1/${votes ? "uploads" : "jobs/imports"}?${query}`);
    for (const [name, value] of Object.entries(headers())) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => showProgress("Sending", event.loaded, event.total);
    request.upload.onload = () => showProgress(dryRun ? "Trying it out" : "Storing");
    request.onload = () => {
      if (request.status === 200) resolve(JSON.parse(request.response));
      else if (request.status === 202) resolve(resultOf(JSON.parse(request.response), isOutdated));
      else reject(problemOf(request.status, request.response));
    };
    request.onerror = () => reject(new Error("The connection broke. Sending the file again is safe."));
    request.send(file.files[0]);
  });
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
  run(event.submitter !== go);
});
form.addEventListener("input", () => {
  latest++;
  go.disabled = true;
  showProgress("");
});
file.addEventListener("change", () => file.files.length && run(true));

const zone = file.parentElement;
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    zone.classList.toggle("over", name === "dragover");
    if (name === "drop" && event.dataTransfer.files.length) {
      file.files = event.dataTransfer.files;
      run(true);
    }
  });
}
