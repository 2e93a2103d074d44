"""Text as the words that search matches, the same on both databases."""

import re
import unicodedata

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_LONGEST = 40
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]+")
_SUBSCRIPT = re.compile("[₀-₉]+")
_SCRIPT_SIGN = re.compile(r"[_^](?=\d)")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ies|(?<![isu])s)$")
_DOUBLED = re.compile(r"(?<=[a-z]{2}([bdgmnprt]))\1$")


def words(text: str) -> list[str]:
    """The words of a text in order, without case or accents."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return [word[:_LONGEST] for word in _WORD.findall(text.casefold())]


def plain_maths(text: str) -> str:
    """`x^2` for `x²`, as imported maths is written."""
    text = _SUBSCRIPT.sub(r"_\g<0> ", _SUPERSCRIPT.sub(r"^\g<0> ", text))
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def readings(query: str) -> list[list[str]]:
    """The lists of words that a query may stand for. `x²` is indexed as one word and `x^2` as two, so each is
    looked for in both ways."""
    spellings = (query, plain_maths(query), _SCRIPT_SIGN.sub("", query))
    return [list(terms) for terms in dict.fromkeys(tuple(words(one)) for one in spellings) if terms]


def stem(word: str) -> str:
    """The start of an English word that its other forms share: `add` for `adding`, `propert` for `properties`."""
    start = _ENDING.sub("", word)
    if start == word or not set(start) & set("aeiouy"):
        return word
    return _DOUBLED.sub("", start)
