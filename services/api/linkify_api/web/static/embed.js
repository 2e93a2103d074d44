// "Related activities" for another site: fills each <div data-linkify> with titles and links, and nothing else.
(() => {
  const api = new URL("../api/v1/similar", document.currentScript.src);

  async function fill(box) {
    const here = document.querySelector("link[rel=canonical]")?.href ?? location.href.split("#")[0];
    const { url = here, limit = 5, kind, vocabulary, heading } = box.dataset;
    const query = new URLSearchParams(Object.entries({ url, limit, kind, vocabulary }).filter(([, value]) => value));
    const response = await fetch(`${api}?${query}`, { credentials: "omit" });
    const items = response.ok ? (await response.json()).items : [];
    if (!items.length) return;
    const list = document.createElement("ul");
    for (const { node } of items) {
      const link = Object.assign(document.createElement("a"), { href: node.url, textContent: node.title });
      list.appendChild(document.createElement("li")).append(link);
    }
    box.replaceChildren(heading ? Object.assign(document.createElement("h2"), { textContent: heading }) : "", list);
  }

  for (const box of document.querySelectorAll("[data-linkify]")) fill(box).catch((error) => console.warn("Linkify:", error));
})();
