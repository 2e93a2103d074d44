"""Bytes as text."""

import codecs

from linkify.errors import InputError


def decode(data: bytes, source: str, encoding: str | None = None) -> tuple[str, str]:
    """The text without a byte-order mark, and Python's name for its encoding, which is detected unless given."""
    name = encoding or detect(data)
    try:
        text = data.decode(name)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"this is not {name} text; give its --encoding", source, line) from None
    name = codecs.lookup(name).name
    if not encoding and len(text) == len(data) and text.isascii():
        name = "utf-8"  # So that any tag can be written back into plain ASCII.
    return text.removeprefix("\ufeff"), "utf-8-sig" if name == "utf-8" and text[:1] == "\ufeff" else name


def detect(data: bytes) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1, prefer_superset=True)
    return found["encoding"] or "utf-8"
