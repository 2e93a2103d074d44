"""The names that openstax.org gives to pages. They are not in the book's files, so they are worked out."""

import re
import unicodedata
from urllib.parse import quote

_DROPPED = re.compile(r"['’‘\u0300-\u036f]|(?<=\d),(?=\d)")

# The site gathers these sets of exercises, by class, on a page at the end of the chapter.
_GATHERED = {
    "bring-together-exercises": "bringing-it-together-practice",
    "bring-together-homework": "bringing-it-together-homework",
    "conceptual-questions": "conceptual-questions",
    "exercises": "exercises",
    "practice": "practice",
    "practice-test": "practice-test",
    "problems": "problems",
    "problems-exercises": "problems-exercises",
    "review-additional-problems": "additional-problems",
    "review-challenge": "challenge-problems",
    "review-conceptual-questions": "conceptual-questions",
    "review-exercises": "review-exercises",
    "review-problems": "problems",
    "review-questions": "review-questions",
    "self-check-questions": "self-check-questions",
}
# These too, but books call them different things, so a set's own title comes first.
_GATHERED_BY_TITLE = {
    "critical-thinking": "critical-thinking-questions",
    "free-response": "homework",
    "interactive-exercise": "interactive-link-questions",
    "multiple-choice": "review-questions",
    "personal-application": "personal-application-questions",
    "visual-exercise": "visual-connection-questions",
}
# A translation's pages have names in its language.
_TRANSLATED = {
    "es": {
        "exercises": "ejercicios",
        "practice": "practica",
        "practice-test": "examen-de-practica",
        "review-additional-problems": "problemas-adicionales",
        "review-challenge": "problemas-de-desafio",
        "review-conceptual-questions": "preguntas-conceptuales",
        "review-exercises": "ejercicios-de-repaso",
        "review-problems": "problemas",
    },
    "pl": {
        "review-additional-problems": "zadania-dodatkowe",
        "review-challenge": "zadania-trudniejsze",
        "review-conceptual-questions": "pytania",
        "review-problems": "zadania",
    },
}
# The site spells in ASCII the letters and signs that are more than a letter with an accent.
_ASCII = str.maketrans(
    dict(zip("øđðħı×÷·", "oddhix  ", strict=True))
    | {
        "ß": "ss",
        "æ": "ae",
        "œ": "oe",
        "þ": "th",
        "°": "deg",
        "®": " r ",
        "©": " c ",
        "′": "",
        "″": "",
        "ʼ": "",
    }
    | dict(zip("αβγδεζηικλμνοπρσςτυω", "abgdezeiklmnoprsstuo", strict=True))
    | {"θ": "th", "ξ": "x", "φ": "ph", "χ": "kh", "ψ": "ps"}
)


def slugify(text: str) -> str:
    """Stored keys are made with this, so it keeps the letters of every alphabet and must not change."""
    plain = _DROPPED.sub("", unicodedata.normalize("NFKD", text).lower()).replace("ł", "l")
    return "-".join(re.findall(r"[^\W_]+", plain))


def book_url(book: str) -> str:
    return f"https://openstax.org/details/books/{quote(book, safe='')}"


def page_url(book: str, number: str, title: str) -> str:
    """`number` is `2.4` for a section, `2` for another page of a chapter, and `A` for an appendix."""
    name = slugify(slugify(f"{number} {title}".lower().translate(_ASCII)).translate(_ASCII))
    return f"https://openstax.org/books/{quote(book, safe='')}/pages/{quote(name[:150])}"


def gathered_on(book: str, kind: str, title: str, language: str) -> str | None:
    """The name of the chapter's page that shows a set of exercises. None if it stays on its section's."""
    if kind == "ap-test-prep":
        # A book shares its modules with its AP edition, and only that has such a page.
        return "test-prep-for-ap-r-courses" if "ap" in book.split("-") else None
    language = language.partition("-")[0].lower()
    if kind in _GATHERED and language not in ("", "en"):
        return _TRANSLATED.get(language, {}).get(kind) or title or _GATHERED[kind]
    if kind in _GATHERED_BY_TITLE:
        return title or _GATHERED_BY_TITLE[kind]
    return _GATHERED.get(kind)


def known_kind(classes: list[str]) -> str | None:
    """Of a set's classes, the one that decides where it is shown."""
    known = (
        name for name in classes if name in _GATHERED or name in _GATHERED_BY_TITLE or name == "ap-test-prep"
    )
    return next(known, None)
