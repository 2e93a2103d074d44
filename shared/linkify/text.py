"""Bytes as text. Every reader learns its file's encoding here."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import filterfalse, islice
from typing import BinaryIO

from linkify.errors import InputError

_BLOCK_BYTES = 2**16
_SAMPLE_BLOCKS, _SAMPLE_LINES = 16, 400
_HEAD_START = 0.02
"""For the commonest code page. Symbols such as ½ and ² belong to no language, so others would tie with it."""
_assumed: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def assuming(encoding: str | None) -> Iterator[None]:
    """Within it, text files are read in this encoding instead of a detected one."""
    token = _assumed.set(checked_encoding(encoding) if encoding else _assumed.get())
    try:
        yield
    finally:
        _assumed.reset(token)


def decode(data: bytes, source: str, encoding: str | None = None) -> tuple[str, str]:
    """The text without a byte-order mark, and Python's name for its encoding, which is detected unless given."""
    name = encoding_of(io.BytesIO(data), encoding)
    try:
        text = data.decode(name)
    except UnicodeError as error:
        raise undecodable(name, source, data.count(b"\n", 0, getattr(error, "start", 0)) + 1) from None
    return text.removeprefix("\ufeff"), "utf-8-sig" if name == "utf-8" and text[:1] == "\ufeff" else name


def without_marks(lines: str) -> str:
    """Drops byte-order marks from the start of lines, where files that were joined leave them."""
    return lines.replace("\n\ufeff", "\n").removeprefix("\ufeff")


def start_of(file: BinaryIO, encoding: str | None = None) -> str:
    """The first 64 KiB as text, to recognise a file by. Bytes that are no text are replaced."""
    name = encoding_of(file, encoding)
    return without_marks(file.read(_BLOCK_BYTES).decode(name, "replace"))


def encoding_of(file: BinaryIO, given: str | None = None) -> str:
    """Python's name for the given encoding, or else for the detected one. The file is left at its start."""
    name = checked_encoding(given) if given else _assumed.get() or _detect(_sample(file))
    file.seek(0)
    return codecs.lookup(name).name


def checked_encoding(name: str) -> str:
    try:
        b"text".decode(name, "replace")
    except (LookupError, ValueError):
        raise InputError(f"no encoding is named {name!r}; try utf-8, cp1252 or utf-16") from None
    return name


def undecodable(encoding: str, source: str | None = None, line: int | None = None) -> InputError:
    cause = f"this is not {encoding} text; give its --encoding, or save the whole file as UTF-8"
    return InputError(cause, source, line)


def encoding_notes(encoding: str, file: BinaryIO) -> list[str]:
    """The note on a detected encoding other than UTF-8. That on a code page quotes text to check it by."""
    if encoding.startswith("utf-8") or _assumed.get():
        return []
    if encoding.startswith("utf"):
        return [f"Read as {encoding}."]
    sample = _sample(file).decode(encoding, "replace")
    words = dict.fromkeys(filterfalse(str.isascii, re.split(r"[\s,;|]", sample)))
    examples = ", ".join(repr(word[:30]) for word in islice(words, 3))
    return [f"Read as {encoding}, as in {examples}. If letters look wrong, give the --encoding."]


def _sample(file: BinaryIO) -> bytes:
    """The first lines that are not ASCII, wherever they stand: the rest says nothing of the encoding."""
    file.seek(0)
    start = file.read(_BLOCK_BYTES)
    if b"\0" in start:  # UTF-16 cannot be cut at bytes that look like line breaks.
        return start
    file.seek(0)
    blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES), b"")
    telling = islice(filterfalse(bytes.isascii, blocks), _SAMPLE_BLOCKS)
    lines = (line for block in telling for line in block.splitlines() if not line.isascii())
    return b"\n".join(islice(lines, _SAMPLE_LINES))


def _detect(sample: bytes) -> str:
    """chardet, because charset-normalizer takes most Polish, Czech and Turkish tables for Western ones."""
    if b"\0" not in sample and _is_mostly_utf8(sample):
        return "utf-8"
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect_all(sample, ignore_threshold=True, encoding_era=era, prefer_superset=True)
    best = max(found, key=lambda one: one["confidence"] + _HEAD_START * (one["encoding"] == "Windows-1252"))
    return best["encoding"] or "utf-8"


def _is_mostly_utf8(sample: bytes) -> bool:
    """A code page would garble all of such a file for the sake of a few stray bytes, which are an error instead."""
    text = sample.decode(errors="replace")
    return len(text) - len(text.encode("ascii", "ignore")) >= 2 * text.count("\ufffd")
