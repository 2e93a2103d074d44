// Lists of links for other sites: the element <linkify-list>, and the plainer <div data-linkify>.
// Both write ordinary elements into the page, without a shadow root or styles, so the site's CSS applies to them.
// Titles and reasons are only ever written as text.
(() => {
  const api = new URL("../api/v1/", document.currentScript.src);

  // For each `want`: the call that answers it, the attributes that the call takes, and an item's reason.
  const recommended = { path: "recommendations", takes: ["want", "collection"], reason: (item) => item.reason };
  const FILTERS = ["collection", "kind", "vocabulary", "relation"];
  const WANTS = new Map([
    ["practice", recommended],
    ["explanation", recommended],
    ["prerequisites", recommended],
    ["similar", { path: "similar", takes: FILTERS, reason: (item) => `Also about: ${item.shared[0].concept.title}` }],
    ["related", { path: "related", takes: [...FILTERS, "direction"], reason: (item) => item.label }],
  ]);
  const OPTIONS = ["want", ...FILTERS, "direction"];

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  /** The items for a resource, by default this page. A 404 for a page that Linkify does not know is an error too. */
  async function fetchItems(path, { url, limit, ...filters }, signal) {
    url ||= document.querySelector("link[rel=canonical]")?.href ?? location.href.split("#")[0];
    const given = Object.entries({ url, limit: limit || 5, ...filters }).filter(([, value]) => value);
    const response = await fetch(new URL(`${path}?${new URLSearchParams(given)}`, api), { credentials: "omit", signal });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.detail);
    return answer.items;
  }

  async function fillDiv(box) {
    const { url, limit, kind, vocabulary, heading } = box.dataset;
    const items = await fetchItems("similar", { url, limit, kind, vocabulary });
    if (!items.length) return;
    const rows = items.map(({ node }) => element("li", {}, element("a", { href: node.url }, node.title)));
    box.replaceChildren(heading ? element("h2", {}, heading) : "", element("ul", {}, ...rows));
  }

  function row(node, reason) {
    // A concept's page is behind Linkify's sign-in, so a visitor gets no link to it.
    const [tag, link] = node.vocabulary ? ["span", {}] : ["a", { href: node.url }];
    const made = element("li", { className: "linkify-item" }, element(tag, { className: "linkify-title", ...link }, node.title));
    if (reason) made.append(element("div", { className: "linkify-reason" }, element("small", {}, reason)));
    made.dataset.kind = node.kind;
    return made;
  }

  class LinkifyList extends HTMLElement {
    static observedAttributes = ["url", "limit", "heading", "heading-level", "no-reasons", ...OPTIONS];
    /** The API's items that are shown. */
    items = [];
    #request;
    #fallback;

    connectedCallback() {
      this.refresh();
    }

    attributeChangedCallback(name, before, now) {
      if (this.isConnected && before !== now) this.refresh();
    }

    disconnectedCallback() {
      this.#request?.abort();
    }

    /** Ask again. Only the latest request is shown, and changes made together cost one request. */
    async refresh() {
      this.#request?.abort();
      const { signal } = (this.#request = new AbortController());
      await null;
      if (signal.aborted) return;
      this.setAttribute("state", "loading");
      try {
        const { want, path, reason, query } = this.#question();
        const items = await fetchItems(path, query, signal);
        if (signal.aborted) return;
        const rows = items.map((item) => row(item.node, !this.hasAttribute("no-reasons") && reason(item)));
        this.#show(items, rows);
        this.dispatchEvent(new CustomEvent("linkify-load", { bubbles: true, composed: true, detail: { want, items } }));
      } catch (error) {
        if (signal.aborted) return;
        console.warn("Linkify:", error.message);
        this.#show([], [], "error");
        this.dispatchEvent(new CustomEvent("linkify-error", { bubbles: true, composed: true, detail: { error } }));
      }
    }

    #question() {
      const want = this.getAttribute("want") || "practice";
      if (!WANTS.has(want)) throw new Error(`want="${want}" is none of ${[...WANTS.keys()].join(", ")}.`);
      const { path, takes, reason } = WANTS.get(want);
      const stray = OPTIONS.find((name) => name !== "want" && this.getAttribute(name) && !takes.includes(name));
      if (stray) throw new Error(`want="${want}" does not take the attribute ${stray}.`);
      const query = Object.fromEntries(["url", "limit", ...takes].map((name) => [name, this.getAttribute(name)]));
      return { want, path, reason, query };
    }

    /** Without rows, the element holds what the site wrote inside it. */
    #show(items, rows, state = rows.length ? "ready" : "empty") {
      this.#fallback ??= [...this.childNodes].filter((child) => !child.matches?.(".linkify-heading, .linkify-items"));
      const [heading, level] = [this.getAttribute("heading"), this.getAttribute("heading-level")];
      const top = heading ? [element(/^[1-6]$/.test(level) ? `h${level}` : "h2", { className: "linkify-heading" }, heading)] : [];
      this.replaceChildren(...(rows.length ? [...top, element("ul", { className: "linkify-items" }, ...rows)] : this.#fallback));
      this.items = items;
      this.setAttribute("state", state);
    }
  }

  for (const box of document.querySelectorAll("[data-linkify]")) fillDiv(box).catch((error) => console.warn("Linkify:", error.message));
  // A page may hold the snippet, and so this script, more than once.
  if (!customElements.get("linkify-list")) customElements.define("linkify-list", LinkifyList);
})();
