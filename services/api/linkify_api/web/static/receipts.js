// What an import did or would do, in words.
import { element, root } from "./api.js";
import { inWordsOf } from "./fields.js";

const LISTS = { collections: document.getElementById("collections"), vocabularies: document.getElementById("names") };
const known = (sort, name) => [...LISTS[sort].options].find(({ value }) => value === name);
const titleOf = (receipt, sort, name) => receipt.titles[sort]?.[name] || known(sort, name)?.label || name;
const MOST_NAMED = 12;

/** Add what an import made to the names that the form offers. */
export function remember(receipt) {
  for (const [sort, list] of Object.entries(LISTS)) {
    list.append(...receipt[sort].filter((name) => !known(sort, name)).map((value) => element("option", { value, label: titleOf(receipt, sort, value) })));
  }
}

function targets(receipt, sort, one, several) {
  const names = receipt[sort];
  const named = names.slice(0, MOST_NAMED).flatMap((name) => [
    ", ",
    ...(receipt.dry_run
      ? [element("b", {}, titleOf(receipt, sort, name)), known(sort, name) ? " (exists)" : " (new)"]
      : [element("a", { href: `${root}/${sort}/${name}` }, titleOf(receipt, sort, name))]),
  ]);
  const rest = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return names.length ? [element("li", {}, `Into the ${names.length > 1 ? several : one} `, ...named.slice(1), rest)] : [];
}

function counted(receipt) {
  return Object.entries(receipt.counts).flatMap(([things, counts]) => {
    const parts = Object.entries(counts).filter(([, count]) => count).map(([what, count]) => `${count.toLocaleString("en")} ${what}`);
    return parts.length ? [element("li", {}, element("b", {}, things), `: ${parts.join(", ")}`)] : [];
  });
}

/** Standards that were imported for a collection lead back to it, ready to be chosen. */
function destination(receipt) {
  const { collections: [collection], vocabularies: [vocabulary] } = receipt;
  const { forCollection } = document.getElementById("import").dataset;
  if (collection) return [`/collections/${collection}`, `Open the collection ${titleOf(receipt, "collections", collection)}`];
  if (forCollection && vocabulary) return [`/collections/${forCollection}?choose=true&vocabulary=${vocabulary}`, `Use it for ${titleOf(receipt, "collections", forCollection)}`];
  return ["/", "Go to your collections"];
}

function nextStep(receipt) {
  const [path, text] = destination(receipt);
  return element("p", { className: "actions" }, element("a", { href: root + path, className: "button primary" }, text));
}

/** `name` is the file's, or the title of one of its books. */
export function describe(name, receipt) {
  const heading = receipt.dry_run ? `Preview of ${name}: nothing has changed yet` : `Imported ${name}`;
  return element("section", {},
    element("h2", {}, heading, " ", element("span", { className: "chip" }, receipt.format ?? "votes")),
    element("ul", { className: "rows" },
      ...targets(receipt, "collections", "collection", "collections"),
      ...targets(receipt, "vocabularies", "vocabulary", "vocabularies"),
      ...counted(receipt),
      ...receipt.notes.map((note) => element("li", { className: "quiet" }, inWordsOf(document.getElementById("import"), note)))),
    ...(receipt.dry_run ? [] : [nextStep(receipt)]));
}
