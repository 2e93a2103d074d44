"""Splits a cell that lists several tags, and keeps whole a name that only holds a separator."""

import ast
import re
from collections import Counter
from collections.abc import Container, Iterable
from contextlib import suppress

import orjson

from linkify.names.labels import normal_label
from linkify.tables.cells import as_text

MAY_BE_LIST = re.compile(r"[,;|#\n，；、]|~~|^\[")
"""Cells that this does not match are one tag."""

NAME_WORDS = 8
"""A part with more words than this is taken for a clause of a sentence, such as a standard's statement."""
NAME_PARTS = 8
"""The most parts that are joined again in search of a known name."""

_PROTECTED = re.compile(
    r"""[(\[][^()\[\]]*[)\]] | \{[^{}]*\}         # f(x, y), P(A|B), [0, 1)
    | (?<![^\s,;])"[^"]+"(?![^\s,;])              # "Acids, bases"
    | (?<![\w|])\|[^\s|]{1,5}\|(?![\w|])          # |x|
    | &\#?\w{1,8};                                # &amp;
    | \b[a-z]{2,5}://[^\s;|]*[^\s;|,]             # a URL and its fragment
    | (?<=[^\W\d]\s)\d{1,3}(?:,\d+)+              # Numbers to 1,000
    | (?<![\d,])\d{1,3}(?:,000)+
    """,
    re.VERBOSE,
)
_LINES = re.compile(r"\n")
_SEMICOLON = re.compile(r"[;；]")
_BAR = re.compile(r"\||~~")
_COMMA = re.compile(r"[,，、]")
_NOT_COMMA = re.compile(r"[;|#；]")
_HASHTAG = re.compile(r"(?:^|(?<![\s,;])[\s,;]+)#(?=\w)")
_HASH = re.compile(r"(?<=\S)#(?=\w)|(?<=\s)#(?=\s+\D)")
_SHARP = re.compile(r"(?<![\w+])[A-GJQXcf]\Z")
_CONJUNCTION = re.compile(
    r"(?:^|\s)(?:and|or|&|et|ou|und|oder|y|e|en|og|och|и)\s|^etc\b|[和与及]", re.IGNORECASE
)


def split_tags(cell: str, known: Container[str] = (), *, plural: bool = True) -> list[str]:
    """The tags in a cell, each once.

    `known` holds names, as `normal_label` writes them, that are one tag whatever they contain. `plural` says that
    the column is meant for lists; without it, commas split a cell only on the evidence of `known`.
    """
    cell = cell.strip()
    if not MAY_BE_LIST.search(cell) or normal_label(cell) in known:
        return [cell] if cell else []
    tags = _literal(cell)
    if tags is None:
        tags = _split(cell, known, plural)
    return list(dict.fromkeys(filter(None, tags)))


def split_column(cells: Iterable[str], known: Iterable[str] = (), *, plural: bool) -> dict[str, list[str]]:
    """The tags of each cell that may be a list. The other cells, and the `known` names, show what one tag is."""
    names = set(map(normal_label, known))
    lists = []
    for cell in cells:
        if MAY_BE_LIST.search(cell):
            lists.append(cell)
        else:
            names.add(normal_label(cell))
    # Where something other than a comma separates tags, each part is a name.
    names.update(
        normal_label(tag)
        for tags in [split_tags(cell, names, plural=False) for cell in lists if _NOT_COMMA.search(cell)]
        if len(tags) > 1
        for tag in tags
    )
    open_cases = [cell for cell in lists if normal_label(cell) not in names]
    plural = plural or _lists_by_commas(open_cases, names)
    if plural:
        plain = (cell for cell in open_cases if not _is_phrase(cell))
        names.update([normal_label(tag) for cell in plain for tag in split_tags(cell, names)])
    # A phrase that fills a cell is a name inside longer lists too: "force, Work, energy and power".
    phrases = [cell for cell in open_cases if _is_phrase(cell) and split_tags(cell, names) == [cell]]
    for phrase in sorted(phrases, key=len):
        if split_tags(phrase, names) == [phrase]:
            names.add(normal_label(phrase))
    return {cell: split_tags(cell, names, plural=plural) for cell in lists}


def _lists_by_commas(cells: list[str], names: Container[str]) -> bool:
    """Whether most cells with commas are plainly lists: of known names, or of another cell's parts reordered."""
    orders = {tuple(map(normal_label, _parts(cell, _COMMA))) for cell in cells if not _is_phrase(cell)}
    lists = [parts for parts in orders if len(parts) > 1]
    uses = Counter(map(frozenset, lists))
    plain = sum(uses[frozenset(parts)] > 1 or all(part in names for part in parts) for parts in lists)
    return 2 * plain >= len(lists) > 0


def _literal(cell: str) -> list[str] | None:
    """The items of a list as JSON or Python writes it. `[0, 1]` may be an interval, but is read as a list."""
    if cell[0] + cell[-1] != "[]":
        return None
    # Python's parser takes far more memory than its text, so it gets short cells only.
    for parse in (orjson.loads, ast.literal_eval) if len(cell) < 2**16 else (orjson.loads,):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            items = parse(cell)
            if isinstance(items, list):
                return list(map(as_text, items))
    return None


def _split(cell: str, known: Container[str], plural: bool) -> list[str]:
    if "\n" in cell:
        lines = _parts(cell, _LINES)
        # Lines that hold separators may be whole rows, swallowed by a stray quote. The caller refuses that name.
        rows = any(re.search(r"\t|[,;|]\S", line) for line in lines)
        return [cell] if rows else [tag for line in lines for tag in split_tags(line, known, plural=False)]
    if _HASHTAG.match(cell) and not cell[1].isdigit():
        tags = _parts(cell, _HASHTAG)
        if len(tags) > 1 or plural or normal_label(tags[0]) in known:
            return [tag for part in tags for tag in _by_hashes(part, known)]
    for separator in (_SEMICOLON, _BAR):
        parts = _parts(cell, separator)
        if parts != [cell]:
            return _regrouped(parts, cell, known) or ([cell] if _is_sentence(cell, parts) else parts)
    parts = _by_hashes(cell, known)
    return parts if len(parts) > 1 else _by_commas(cell, known, plural)


def _by_hashes(cell: str, known: Container[str]) -> list[str]:
    """`force#energy`, as doccano joins labels. The sharp of `C#7` or `F#m` is no separator."""
    parts = _parts(cell, _HASH)
    if tags := _regrouped(parts, cell, known):
        return tags
    sharp = any(_SHARP.search(part) for part in parts[:-1]) and not all(len(part) == 1 for part in parts)
    chord = len(parts) == 2 and _SHARP.search(parts[0]) and not parts[1].isupper()
    return [cell] if sharp or chord else parts


def _by_commas(cell: str, known: Container[str], plural: bool) -> list[str]:
    parts = _parts(cell, _COMMA)
    if tags := _regrouped(parts, cell, known):
        return tags
    if _is_phrase(cell):
        return parts if plural and normal_label(parts[-1]) in known else [cell]
    if _is_sentence(cell, parts):
        return [cell]
    # "Energy, kinetic" is capitalised as one name; "force, energy" and "Force, Energy" as two.
    alike = len({part[0].isupper() for part in parts}) == 1
    half_known = 2 * sum(normal_label(part) in known for part in parts) >= len(parts)
    return parts if plural or (alike and half_known) else [cell]


def _is_phrase(cell: str) -> bool:
    """Whether it ends as "Work, energy and power" does."""
    parts = _parts(cell, _COMMA)
    return len(parts) > 1 and bool(_CONJUNCTION.search(parts[-1]))


def _is_sentence(cell: str, parts: list[str]) -> bool:
    words = max((len(part.split()) for part in parts), default=0)
    return words > NAME_WORDS or (words > 2 and cell.endswith((".", "?")))


def _parts(cell: str, separator: re.Pattern[str]) -> list[str]:
    """The cell cut at each separator that stands outside brackets, quotes, numbers and URLs."""
    masked = _PROTECTED.sub(lambda found: "_" * len(found[0]), cell)
    cuts = [0, *(at for found in separator.finditer(masked) for at in found.span()), len(cell)]
    parts = [cell[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]
    if len(parts) > 1:
        parts = [part[1:-1].strip() if re.fullmatch(r'"[^"]*"', part) else part for part in parts]
    return list(filter(None, parts))


def _regrouped(parts: list[str], cell: str, known: Container[str]) -> list[str] | None:
    """The parts, with neighbours joined again where they make a known name.

    None if that shows nothing: no parts were joined, and some part is unknown.
    """
    spans, end = [], 0
    for part in parts:
        start = cell.index(part, end)
        end = start + len(part)
        spans.append((start, end))
    tags, at = [], 0
    while at < len(parts):
        runs = [cell[spans[at][0] : end] for _, end in spans[at : at + NAME_PARTS]]
        length = max((count for count, run in enumerate(runs) if normal_label(run) in known), default=0)
        tags.append(runs[length])
        at += length + 1
    return tags if len(tags) < len(parts) or all(normal_label(tag) in known for tag in tags) else None
