// An OpenStax zip without its media. Only the XML is read, and the rest can be hundreds of megabytes.
// The members that stay are slices of the file, still compressed. The offsets are those of PKWARE's APPNOTE, 4.3.

const END = { signature: 0x06054b50, size: 22, longestComment: 0xffff };
const ENTRY = { signature: 0x02014b50, size: 46 };

const bytesOf = async (blob) => new DataView(await blob.arrayBuffer());

/** The central directory's entries in the order of their members. None if this is no zip, or is Zip64. */
async function membersOf(file) {
  const tail = await bytesOf(file.slice(-END.size - END.longestComment));
  let end = tail.byteLength - END.size;
  while (end >= 0 && tail.getUint32(end, true) !== END.signature) end--;
  if (end < 0) return [];
  const [size, start] = [12, 16].map((at) => tail.getUint32(end + at, true));
  if (start + size !== file.size - tail.byteLength + end) return [];
  const directory = await bytesOf(file.slice(start, start + size));
  const members = [];
  for (let at = 0; at < size; ) {
    if (directory.getUint32(at, true) !== ENTRY.signature) return [];
    const [name, extra, comment] = [28, 30, 32].map((field) => directory.getUint16(at + field, true));
    const entry = new DataView(directory.buffer.slice(at, (at += ENTRY.size + name + extra + comment)));
    members.push({ entry, path: new TextDecoder().decode(new DataView(entry.buffer, ENTRY.size, name)), start: entry.getUint32(42, true) });
  }
  members.sort((one, other) => one.start - other.start);
  return members.map((member, at) => ({ ...member, end: members[at + 1]?.start ?? start }));
}

/** Any other file, and a damaged zip, stays as it is: the server says what is wrong with it. */
export async function withoutMedia(file) {
  const members = await membersOf(file).catch(() => []);
  const kept = members.filter(({ path }) => /\.(cn)?xml$/.test(path));
  const isBook = [/(^|\/)collections\/[^/]*collection\.xml$/, /\/index\.cnxml$/].every((sign) => kept.some(({ path }) => sign.test(path)));
  if (!isBook || kept.some(({ start, end }) => end <= start)) return file;
  let offset = 0;
  for (const { entry, start, end } of kept) {
    entry.setUint32(42, offset, true);
    offset += end - start;
  }
  const directory = new Blob(kept.map(({ entry }) => entry));
  const last = new DataView(new ArrayBuffer(END.size));
  last.setUint32(0, END.signature, true);
  for (const at of [8, 10]) last.setUint16(at, kept.length, true);
  last.setUint32(12, directory.size, true);
  last.setUint32(16, offset, true);
  return new File([...kept.map(({ start, end }) => file.slice(start, end)), directory, last], file.name);
}
