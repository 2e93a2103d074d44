"""Turning free text, such as a file's name, into a name that the API takes."""

import re
import unicodedata

from linkify import limits
from linkify.schemas.base import SLUG


def as_slug(text: str) -> str:
    """A valid name stays as it is, and `Géométrie 3` becomes `geometrie-3`. Empty if nothing is left."""
    if not re.fullmatch(SLUG, text):
        letters = (char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
        text = "-".join(re.findall(r"[a-z0-9]+", "".join(letters).casefold()))
    return text[: limits.NAME_LENGTH]
