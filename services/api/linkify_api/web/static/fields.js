// The server's messages name JSON fields and the command's options. A form names them by their labels.

const FIELD = /(^|; )(\w+): /g;
const OPTION = /(?<=^| )(?:(give|add) )?--([a-z]+(?:-[a-z]+)*)(?: [A-Z]{3,}\b)?/g;

/** Advice to run a command: in brackets, as a last clause, or as a last sentence. */
const COMMAND = / \(`linkify [^`]*`\)|[,;] [^,;.(`]*`linkify [^`]*`|(?<=\.) `linkify [^`]*`[^.]*$/g;

const fieldNamed = (form, name) => form?.querySelector(`label [name="${name.replaceAll("-", "_")}"]`);

/** A label's own words, without the explanation that follows a colon or a comma. */
function labelOf(field) {
  const words = [...field.closest("label").childNodes].find((node) => node.textContent.trim() && !node.contains(field));
  return `“${(words?.textContent ?? field.name).trim().split(/: |, (?=(?:who|of|to) )/)[0]}”`;
}

/** The message in the form's words. The fields that it names are unfolded. */
export function inWordsOf(form, message) {
  const shown = (field) => {
    field.closest("details")?.toggleAttribute("open", true);
    return labelOf(field);
  };
  return message
    .replace(COMMAND, "")
    .replace(FIELD, (whole, before, name) => (fieldNamed(form, name) ? `${before}${shown(fieldNamed(form, name))}: ` : whole))
    .replace(OPTION, (whole, verb, name) => {
      const field = fieldNamed(form, name);
      if (!field) return whole.replace(/--.*/, "the command line’s $&");
      const action = field.type === "checkbox" ? "tick" : field.matches("select") ? "choose the" : "fill in";
      return verb ? `${action} ${shown(field)}` : shown(field);
    });
}
