"""Statements as plain text and as HTML, and the labels, slugs and identifiers that are made from text."""

import html
import re
import unicodedata
from html.entities import html5
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

LABEL_LENGTH = 200
"""Of a label that is made from a statement."""

_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_BLOCKS = "p|div|ul|ol|li|dl|dt|dd|h[1-6]|table|thead|tbody|tr|blockquote|pre|hr|section|html|body"
_INLINE = (
    "a|b|i|u|s|em|strong|span|font|br|sub|sup|img|td|th|code|small|big|abbr|cite|mark|o:p|math|semantics"
    "|annotation|m(?:i|n|o|row|text|frac|sup|sub|sqrt|style|space)"
)
# Only tags that HTML has, with well-formed attributes: `a<b and c>d` is mathematics, which an HTML parser would drop.
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<code>script|style)\b.*?(?:</(?P=code)>|\Z)"
    rf"|<(?P<end>/?)(?:(?P<block>{_BLOCKS})|(?P<inline>{_INLINE}))"
    r"""(?:\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?>""",
    re.IGNORECASE | re.DOTALL,
)
_SCRIPT = re.compile(r"<(sup|sub)>([^<>]*)</\1>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|\w{2,32});", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-[1-5][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
_URI = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*:)(//[^/?#]*)?([^#]*)(?:#(.*))?", re.DOTALL)
_AUTHORITY = re.compile(r"//(?:[\w.~%:-]*@)?(?:\[[0-9A-Fa-f:.]+\]|[^\s:@\[\]]*)(?::\d*)?")

ANY_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def clean(value: object) -> str:
    """Text that a database and XML can both hold. A number is its digits, and anything else is empty."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    return _UNWRITABLE.sub(" ", str(value).replace("\r\n", "\n").replace("\r", "\n")).strip()


def plain(text: str) -> str:
    """Text that may hold HTML, without it. Exponents and indices are written `x^2` and `v_x`."""
    if "<" in text:
        text = _SCRIPT.sub(_script, text)
        if any(tag["block"] or (tag["inline"] or "").lower() == "br" for tag in _TAG.finditer(text)):
            text = " ".join(filter(None, map(str.strip, text.split("\n"))))
        text = "\n".join(filter(None, map(str.strip, _TAG.sub(_space, text).split("\0"))))
    return clean(without_entities(text))


def without_entities(text: str) -> str:
    """With `>` for `&gt;`, and so on. What only looks like an entity, such as `R&D;`, stays."""
    return _ENTITY.sub(lambda found: html.unescape(found[0]) if _is_entity(found[0]) else found[0], text)


def escape_entities(text: str) -> str:
    """What `without_entities` reads as this text."""
    return _ENTITY.sub(lambda found: html.escape(found[0]) if _is_entity(found[0]) else found[0], text)


def _is_entity(text: str) -> bool:
    return text[1] == "#" or text[1:] in html5


def _script(match: re.Match[str]) -> str:
    inner = match[2].strip()
    fraction = match.string.startswith("/<sub>", match.end()) or match.string.endswith(
        "</sup>/", 0, match.start()
    )
    sign = "" if fraction or not inner else "^" if match[1].lower() == "sup" else "_"
    return sign + (inner if len(inner) < 2 or inner.isdigit() else f"({inner})")


def _space(tag: re.Match[str]) -> str:
    if tag["block"]:
        return "\0"
    return {"br": "\n", "td": " ", "th": " "}.get((tag["inline"] or "").lower(), "")


def as_html(text: str, source: str | None = None) -> str:
    """`source` is the HTML that the text was read from. It is given back unless the text has changed."""
    if source and plain(source) == text:
        return source
    return "<p>" + html.escape(text, quote=False).replace("\n", "<br>") + "</p>" if text else ""


def as_statement(text: str, source: str | None = None) -> str:
    """For a field that is plain text by its standard, and that many fill with HTML all the same."""
    if source and plain(source) == text:
        return source
    return text if plain(text) == text else html.escape(text, quote=False)


def shorten(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    start = text[: length - 1]
    words = start.rpartition(" ")[0]
    return (words if len(words) > length // 2 else start).rstrip() + "…"


def label_of(statement: str) -> str:
    return shorten(" ".join(statement.split()), LABEL_LENGTH)


def whole_label(name: str, description: str) -> str:
    """Undoes `shorten`, where a name was cut to fit a field and the description has the rest."""
    label = label_of(description)
    return label if name.endswith("…") and len(label) > len(name) and label.startswith(name[:-1]) else name


def slug(text: str, length: int = 40) -> str:
    """The first words, in lower case and in any script."""
    letters = unicodedata.normalize("NFKC", text[: 4 * length]).lower()
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters).split()
    return shorten(" ".join(words), length).removesuffix("…").replace(" ", "-")


def as_uuid(identifier: str) -> str:
    """CASE takes UUIDs of versions 1 to 5 alone. Any other identifier always gives the same one."""
    if _UUID.fullmatch(identifier.lower()):
        return identifier.lower()
    return str(uuid5(NAMESPACE_URL, identifier))


def as_uri(text: str) -> str | None:
    """An absolute URI with what RFC 3986 forbids escaped. None if the text is not one."""
    parts = _URI.fullmatch(text)
    if not parts or (parts[2] and not _AUTHORITY.fullmatch(parts[2])):
        return None
    safe = "%/?:@!$&'()*+,;="
    uri = parts[1] + quote(parts[2] or "", safe + "[]") + quote(parts[3], safe)
    if parts[4] is not None:
        uri += "#" + quote(parts[4], safe)
    return re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", uri)


def uri_of(identifier: str) -> str:
    """A URI for a thing that has only an identifier."""
    if ANY_UUID.fullmatch(identifier):
        return f"urn:uuid:{identifier.lower()}"
    return as_uri(identifier) or f"urn:uuid:{as_uuid(identifier)}"
