// Several files, or a folder, as one tar archive. Its parts are the files themselves, so nothing is copied.

const BLOCK = 512;
const LONGEST_STEM = 60;
const encoder = new TextEncoder();
const padding = (size) => new Uint8Array(-size & (BLOCK - 1));

function header(type, size) {
  const block = new Uint8Array(BLOCK);
  const put = (at, text) => block.set(encoder.encode(text), at);
  put(0, "file");
  put(124, size.toString(8).padStart(11, "0"));
  put(148, " ".repeat(8));
  put(156, type);
  put(257, "ustar\x0000");
  put(148, `${block.reduce((sum, byte) => sum + byte).toString(8).padStart(6, "0")}\0`);
  return block;
}

/** The path goes into a pax record, which takes any length and letters. Its first number counts its own digits. */
function member(path, content) {
  const rest = encoder.encode(` path=${path}\n`);
  const length = rest.length + String(rest.length + String(rest.length).length).length;
  return [header("x", length), String(length), rest, padding(length), header("0", content.size), content, padding(content.size)];
}

/** The files under the entries of a drop, each with its path. */
export async function filesUnder(entries, isLitter) {
  const found = await Promise.all(entries.map(async (entry) => {
    if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) }];
    const [reader, inside] = [entry.createReader(), []];
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) inside.push(...some);
    return filesUnder(inside.filter(({ name }) => !isLitter(name)), isLitter);
  }));
  return found.flat();
}

/** A folder's name, or for loose files one such as `Cells, Genes and 3 more`. A course without a title gets it. */
function nameOf(files) {
  const tops = [...new Set(files.map(({ path }) => path.split("/")[0]))].sort(new Intl.Collator("en", { numeric: true }).compare);
  if (tops.length === 1) return tops[0];
  const stems = tops.map((name) => name.replace(/(?<=.)\.[a-z]\w*$/i, "").slice(0, LONGEST_STEM));
  const named = stems.length > 3 ? [...stems.slice(0, 2), `${stems.length - 2} more`] : stems;
  return `${named.slice(0, -1).join(", ")} and ${named.at(-1)}`;
}

/** One file stays as it is. Of several, those that no reader needs go empty, so that the server can count them. */
export function packed(files, neededEndings, isLitter) {
  if (files.length === 1 && !files[0].path.includes("/")) return files[0].file;
  const kept = files.filter(({ path }) => !path.split("/").slice(1).some(isLitter));
  const isNeeded = (path) => neededEndings.some((ending) => `/${path.toLowerCase()}`.endsWith(ending));
  const parts = kept.flatMap(({ path, file }) => member(path, isNeeded(path) ? file : new Blob()));
  return new File([...parts, new Uint8Array(2 * BLOCK)], nameOf(files));
}
