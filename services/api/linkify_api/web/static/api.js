// Calls to the server, and telling the user how they went.

export const root = document.body.dataset.root;
export const headers = () => ({ "X-CSRF-Token": document.body.dataset.csrf });

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

let fading;
export function toast(message) {
  const box = document.getElementById("toast");
  box.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => (box.textContent = ""), 4000 + 60 * message.length);
}

export function problemOf(status, text) {
  try {
    const problem = JSON.parse(text);
    const detail = status === 401 ? "You have been signed out. Load the page again." : problem.detail;
    return Object.assign(new Error(detail), { code: problem.type.split(":").pop() });
  } catch {
    return new Error(`The server answered ${status}.`);
  }
}

/** A body that is no string is sent as JSON. A refusal is thrown with the problem's own words. */
export async function call(method, path, body, signal) {
  const json = body !== undefined && typeof body !== "string";
  const response = await fetch(root + path, {
    method,
    signal,
    body: json ? JSON.stringify(body) : body,
    headers: { ...headers(), ...(json && { "Content-Type": "application/json" }) },
  }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server cannot be reached. Nothing was saved.");
  });
  const text = await response.text();
  if (!response.ok) throw problemOf(response.status, text);
  return text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : text;
}

/** HTML that the server rendered, and so escaped. */
export const fragment = (url) => call("GET", url.slice(root.length));

/** Wait a little for the consensus and its report to include what was just done. */
export async function settled(scope) {
  for (let tries = 0; tries < 25; tries++) {
    const status = await call("GET", `/api/v1/scopes/${scope}`);
    if (status.assessed_version >= status.version || status.last_error) return;
    await new Promise((resolve) => setTimeout(resolve, 120));
  }
}

/** Show the page's content anew, keeping the scroll position, the focus and the unfolded lists of links. */
export async function refresh() {
  const controls = () => [...document.querySelectorAll("main :is(button, input, select, summary)")];
  const name = (control) => control.ariaLabel ?? control.name + control.textContent;
  const focused = name(document.activeElement);
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  if (!response.ok || response.redirected) return location.reload();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const { dataset } of document.querySelectorAll("details[data-relation][open]")) {
    for (const list of page.querySelectorAll(`details[data-relation="${dataset.relation}"]`)) list.open = true;
  }
  document.querySelector("main").replaceChildren(...page.querySelector("main").childNodes);
  document.body.dataset.csrf = page.body.dataset.csrf;
  (controls().find((control) => name(control) === focused) ?? document.querySelector("main")).focus({ preventScroll: true });
}

/** Run work for a control once at a time, and show what goes wrong. */
export async function busy(control, work) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    toast(error.message);
  } finally {
    control.ariaBusy = null;
  }
}
