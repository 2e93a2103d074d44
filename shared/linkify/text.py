"""Bytes as text."""

from charset_normalizer import from_bytes

from linkify.errors import InputError


def decode(data: bytes, source: str) -> tuple[str, str]:
    """The text without a byte-order mark, and the name of its encoding."""
    if (best := from_bytes(data).best()) is None:
        raise InputError("this is not text in any encoding that Linkify knows", source)
    return str(best), "utf_8_sig" if best.bom and best.encoding == "utf_8" else best.encoding
