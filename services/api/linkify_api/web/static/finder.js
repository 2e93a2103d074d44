// Type-ahead over resources and concepts: an ARIA combobox. Choosing one fires `chosen` on the finder.
import { call, element, toast } from "./api.js";

const listOf = (input) => document.getElementById(input.getAttribute("aria-controls"));
const isFinder = (event) => event.target.matches?.(".finder [role=combobox]");
let asking;
let answered = Promise.resolve();

function show(input, options) {
  const list = listOf(input);
  list.replaceChildren(...options);
  list.hidden = !options.length;
  input.ariaExpanded = String(options.length > 0);
  highlight(input, 0);
}

function highlight(input, place) {
  const options = [...listOf(input).children];
  options.forEach((option, at) => (option.ariaSelected = String(at === place)));
  if (options[place]) input.setAttribute("aria-activedescendant", options[place].id);
  else input.removeAttribute("aria-activedescendant");
}

function choose(input, node) {
  if (!node) return;
  const finder = input.closest(".finder");
  const field = finder.querySelector("[type=hidden]");
  if (field) field.value = node.id;
  input.value = field ? node.title : "";
  show(input, []);
  finder.dispatchEvent(new CustomEvent("chosen", { detail: node, bubbles: true }));
}

async function search(input) {
  const finder = input.closest(".finder");
  const narrowed = input.form?.querySelector(`[data-narrows="${input.id}"]`)?.selectedOptions[0] ?? finder;
  const wanted = { q: input.value.trim(), limit: 8, vocabulary: finder.dataset.vocabulary, kind: narrowed.dataset.kind, for_resource: finder.dataset.forResource };
  asking?.abort();
  asking = new AbortController();
  if (!wanted.q) return show(input, []);
  const query = new URLSearchParams(Object.entries(wanted).filter(([, value]) => value));
  const { items } = await call("GET", `/api/v1/search?${query}`, undefined, asking.signal);
  const options = items.map((node, at) => {
    const about = wanted.vocabulary ? node.key.slice(0, 40) : (node.vocabulary ?? node.kind);
    return element("li", { id: `${input.id}-${at}`, role: "option", node }, node.title.slice(0, 140), " ", element("small", {}, about));
  });
  const nothing = element("li", { id: `${input.id}-0`, role: "option", ariaDisabled: "true", className: "quiet" }, "No match");
  if (document.activeElement === input) show(input, options.length ? options : [nothing]);
}

document.addEventListener("input", (event) => {
  if (!isFinder(event)) return;
  const field = event.target.closest(".finder").querySelector("[type=hidden]");
  if (field) field.value = "";
  answered = search(event.target).catch((error) => error.name === "AbortError" || toast(error.message));
});

document.addEventListener("keydown", async (event) => {
  if (!isFinder(event)) return;
  const input = event.target;
  const options = listOf(input).children;
  const place = () => [...options].findIndex((option) => option.ariaSelected === "true");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && options.length) {
    event.preventDefault();
    highlight(input, (place() + step + options.length) % options.length);
  } else if (event.key === "Enter" && input.value && !input.closest(".finder").querySelector("[type=hidden]")?.value) {
    event.preventDefault();
    await answered; // A quick typist's Enter means the match for all that was typed.
    choose(input, options[place()]?.node);
  } else if (event.key === "Escape") {
    if (!options.length) input.blur();
    show(input, []);
  }
});

document.addEventListener("mousedown", (event) => {
  const option = event.target.closest?.(".finder [role=option]");
  if (!option) return;
  event.preventDefault();
  choose(option.closest(".finder").querySelector("[role=combobox]"), option.node);
});

document.addEventListener("focusout", (event) => isFinder(event) && show(event.target, []));
