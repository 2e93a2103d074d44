// Type-ahead over resources and concepts: an ARIA combobox. Choosing one fires `chosen` on the finder.
import { call, element, toast } from "./api.js";

const listOf = (input) => document.getElementById(input.getAttribute("aria-controls"));
const isFinder = (event) => event.target.matches?.(".finder [role=combobox]");
const fieldOf = (input) => input.closest(".finder").querySelector("[type=hidden]");
const MARGIN = 12; // Pixels between a list and the window's edge.
let asking;
let lastInput;
let answered = Promise.resolve();

const shortened = (text) => (text.length > 140 ? `${text.slice(0, 140).replace(/\s+\S*$/, "")}…` : text);

/** A match's code or section number, and its title. */
export const named = ({ code, title }) => [...(code ? [element("strong", { className: "code" }, code), " "] : []), shortened(title)];

function show(input, options) {
  const list = listOf(input);
  list.replaceChildren(...options);
  list.hidden = !options.length;
  input.ariaExpanded = String(options.length > 0);
  if (options.length) fit(list, input);
  highlight(input, 0);
}

/** Open the list below its field, or above if it lacks room and there is more there. What still does not fit scrolls. */
function fit(list, input) {
  input.scrollIntoView({ block: "nearest" });
  const { top, bottom } = input.getBoundingClientRect();
  const [above, below] = [top - MARGIN, visualViewport.offsetTop + visualViewport.height - bottom - MARGIN];
  const upward = list.scrollHeight > below && above > below;
  list.style.bottom = upward ? `${input.offsetHeight}px` : "";
  list.style.maxHeight = `${upward ? above : below}px`;
}

function highlight(input, place) {
  const options = [...listOf(input).children];
  options.forEach((option, at) => (option.ariaSelected = String(at === place)));
  if (options[place]) input.setAttribute("aria-activedescendant", options[place].id);
  else input.removeAttribute("aria-activedescendant");
  options[place]?.scrollIntoView({ block: "nearest" });
}

function choose(input, node) {
  if (!node) return;
  const finder = input.closest(".finder");
  const field = fieldOf(input);
  if (field) field.value = node.id;
  input.value = field ? node.title : "";
  show(input, []);
  finder.dispatchEvent(new CustomEvent("chosen", { detail: node, bubbles: true }));
}

async function search(input) {
  const finder = input.closest(".finder");
  const narrowed = input.form?.querySelector(`[data-narrows="${input.id}"]`)?.selectedOptions[0] ?? finder;
  const wanted = { q: input.value.trim(), limit: 8, vocabulary: finder.dataset.vocabulary, kind: narrowed.dataset.kind, for_resource: finder.dataset.forResource };
  asking = new AbortController();
  if (!wanted.q) return show(input, []);
  const query = new URLSearchParams(Object.entries(wanted).filter(([, value]) => value));
  const items = await call("GET", `/matches?${query}`, undefined, asking.signal);
  const options = items.map((node, at) => {
    const about = wanted.vocabulary ? "" : node.about;
    return element("li", { id: `${input.id}-${at}`, role: "option", node }, ...named(node), " ", element("small", {}, about));
  });
  const nothing = element("li", { id: `${input.id}-0`, role: "option", ariaDisabled: "true", className: "quiet" }, "No match");
  if (document.activeElement === input) show(input, options.length ? options : [nothing]);
}

document.addEventListener("input", (event) => {
  if (!isFinder(event)) return;
  const field = fieldOf(event.target);
  if (field) field.value = "";
  // One search at a time, since the server finishes even those that are aborted. Keys typed meanwhile share the next.
  const own = (lastInput = event);
  answered = answered.then(() => own === lastInput && search(event.target)).catch((error) => error.name === "AbortError" || toast(error.message));
});

document.addEventListener("keydown", async (event) => {
  if (!isFinder(event) || event.isComposing) return;
  const input = event.target;
  const field = fieldOf(input);
  const options = listOf(input).children;
  const place = () => [...options].findIndex((option) => option.ariaSelected === "true");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && options.length) {
    event.preventDefault();
    await answered; // Or the matches that are on their way would undo the step.
    highlight(input, (place() + step + options.length) % options.length);
  } else if (event.key === "Enter" && (!field || (input.value && !field.value))) {
    event.preventDefault(); // Only a finder that fills a field of its form submits that form.
    await answered; // A quick typist's Enter means the match for all that was typed.
    choose(input, options[place()]?.node);
  } else if (event.key === "Escape") {
    asking?.abort();
    if (!field?.value) input.value = "";
    input.blur();
  }
});

document.addEventListener("mousedown", (event) => {
  const list = event.target.closest?.(".finder [role=listbox]");
  if (!list) return;
  event.preventDefault(); // The field keeps the focus, also when the list's scroll bar is dragged.
  choose(list.parentElement.querySelector("[role=combobox]"), event.target.closest("[role=option]")?.node);
});

document.addEventListener("focusout", (event) => isFinder(event) && show(event.target, []));
