"""Text as the words that search matches, the same on both databases."""

import re
import unicodedata

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_LONGEST = 40


def words(text: str) -> list[str]:
    """The words of a text in order, without case or accents."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return [word[:_LONGEST] for word in _WORD.findall(text.casefold())]
