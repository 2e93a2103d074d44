// Calls to the server, and telling the user how they went.
import { inWordsOf } from "./fields.js";

export const root = document.body.dataset.root;
const headers = () => ({ "X-CSRF-Token": document.body.dataset.csrf });

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

let fading;
export function toast(message, { stays = false } = {}) {
  const box = document.getElementById("toast");
  box.textContent = message;
  clearTimeout(fading);
  if (!stays) fading = setTimeout(() => (box.textContent = ""), 4000 + 60 * message.length);
}

function problemOf(status, text) {
  try {
    const problem = JSON.parse(text);
    const detail = status === 401 ? "You have been signed out. Load the page again." : problem.detail;
    return Object.assign(new Error(detail), { code: problem.type.split(":").pop() });
  } catch {
    // Linkify's own refusals are JSON, so this one is a proxy's.
    if (status === 413) return new Error("This is larger than the proxy in front of Linkify allows. Whoever runs it can raise its limit.");
    return new Error(`The server answered ${status}.`);
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const WAITING = "The server has not answered, so this may not be saved yet. Trying again…";
const UNKNOWN = "It is not known whether this was saved.";
const ofUnknownOutcome = (message, code) => Object.assign(new Error(message), { code, isUnknown: true });
const REPEAT_FOR = 300_000;
const WRITE_TIMEOUT = 30_000;

/**
 * Send a write until the server says how it went. Every try has the same key, so the write is carried out once.
 * `send` takes the headers. It resolves to a reply with a `status` and a refusal's `text`, or rejects if none came.
 */
export async function untilAnswered(send, mostTries = Infinity) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const deadline = Date.now() + REPEAT_FOR;
  try {
    for (let tries = 1; tries <= mostTries && Date.now() < deadline; tries++) {
      const reply = await send({ ...headers(), "Idempotency-Key": key }).catch(() => null);
      if (reply?.status < 300) return reply;
      const problem = reply && problemOf(reply.status, reply.text);
      if (problem?.code === "internal") throw ofUnknownOutcome(`${problem.message} ${UNKNOWN}`);
      // A server that turns a repeat away at the door says nothing of the first try.
      if (tries > 1 && [401, 403].includes(reply?.status)) throw ofUnknownOutcome(`${UNKNOWN} ${problem.message}`, problem.code);
      const isFromProxy = reply?.status >= 500 && !problem.code;
      const isPutOff = problem?.code === "unfinished" || (tries > 1 && [429, 503].includes(reply?.status));
      if (reply && !isFromProxy && !isPutOff) throw problem;
      if (tries > 1) toast(WAITING, { stays: true });
      await pause(Math.min(100 * 2 ** tries, 3000));
    }
    throw ofUnknownOutcome(`The server has not answered. ${UNKNOWN} Load the page again to see.`);
  } finally {
    if (document.getElementById("toast").textContent === WAITING) toast("");
  }
}

async function fetchWhole(url, options) {
  const response = await fetch(url, options);
  const isJson = response.headers.get("Content-Type")?.includes("json");
  return { status: response.status, redirected: response.redirected, isJson, text: await response.text() };
}

function unreachable(error) {
  throw error.name === "AbortError" ? error : new Error("The server cannot be reached.");
}

let lastWrite = Promise.resolve();

/**
 * A body that is no string is sent as JSON. A refusal is thrown with the problem's own words.
 * A call with a `signal` only reads. Writes are sent one at a time, so a repeat cannot overtake a later write.
 */
export async function call(method, path, body, signal) {
  const json = body !== undefined && typeof body !== "string";
  const request = { method, body: json ? JSON.stringify(body) : body };
  const send = (given, signal) => fetchWhole(root + path, { ...request, signal, headers: { ...given, ...(json && { "Content-Type": "application/json" }) } });
  const write = () => untilAnswered((given) => send(given, AbortSignal.timeout(WRITE_TIMEOUT)));
  const reply = await (method === "GET" || signal ? send(headers(), signal).catch(unreachable) : (lastWrite = lastWrite.then(write, write)));
  if (reply.status >= 300) throw problemOf(reply.status, reply.text);
  return reply.text && reply.isJson ? JSON.parse(reply.text) : reply.text;
}

/** A form's fields as the body of a call. */
export function fieldsOf(form) {
  const body = {};
  for (const field of form.querySelectorAll("[name]")) {
    if (field.type === "checkbox") body[field.name] = field.checked;
    else if (field.value) body[field.name] = field.type === "number" || "number" in field.dataset ? +field.value : field.value;
    else if (field.dataset.needed) throw new Error(field.dataset.needed);
    else if ("null" in field.dataset) body[field.name] = null;
  }
  return body;
}

/** HTML that the server rendered, and so escaped. */
export const fragment = (url) => call("GET", url.slice(root.length));

/** Wait a little for the consensus and its report to include what was just done. */
export async function settled(scope) {
  for (let tries = 0; tries < 25; tries++) {
    const status = await call("GET", `/api/v1/scopes/${scope}`);
    if (status.assessed_version >= status.version || status.last_error) return;
    await pause(120);
  }
}

/** After a write, show the page's content anew, keeping the scroll position, the focus and the unfolded lists of links. */
export async function refresh() {
  const controls = () => [...document.querySelectorAll("main :is(button, input, select, summary)")];
  const name = (control) => control.ariaLabel ?? control.name + control.textContent;
  const focused = name(document.activeElement);
  const response = await fetchWhole(location.href, { headers: { Accept: "text/html" } }).catch(() => {
    throw new Error("It was saved, but the server can no longer be reached. Load the page again to see it.");
  });
  if (response.status >= 300 || response.redirected) return location.reload();
  const page = new DOMParser().parseFromString(response.text, "text/html");
  for (const { dataset } of document.querySelectorAll("details[data-relation][open]")) {
    for (const list of page.querySelectorAll(`details[data-relation="${dataset.relation}"]`)) list.open = true;
  }
  document.querySelector("main").replaceChildren(...page.querySelector("main").childNodes);
  document.body.dataset.csrf = page.body.dataset.csrf;
  (controls().find((control) => name(control) === focused) ?? document.querySelector("main")).focus({ preventScroll: true });
}

/** Run work for a control once at a time, and show what goes wrong. A form may have its own advice for a lost reply. */
export async function busy(control, work) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  const advice = control.querySelector("[data-if-unknown]");
  if (advice) advice.hidden = true;
  try {
    await work();
  } catch (error) {
    if (advice && error.isUnknown) advice.hidden = false;
    else toast(inWordsOf(control.closest("form"), error.message));
  } finally {
    control.ariaBusy = null;
  }
}
