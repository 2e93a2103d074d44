"""What questions of every QTI version share."""

import re
from collections.abc import Iterable
from textwrap import shorten
from xml.etree.ElementTree import Element

from linkify.formats.courses.course import Content

BLANK = "_____"
DEFAULT_SECTION = re.compile(r"((question )?group|section|main|root.section)?[ _-]?\d*", re.IGNORECASE)
"""Titles that say nothing of a section's questions."""
_DEFAULT_TITLE = re.compile(r"((unnamed |new )?question|item)? ?\d*", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


def in_sorted_order(choices: Iterable[str]) -> list[str]:
    """Pieces of HTML by their text, so that the order in the file cannot give the answer away."""
    return sorted(choices, key=lambda html: (_TAG.sub("", html).casefold().split(), html))


def bullets(choices: Iterable[str]) -> str:
    items = "".join(f"<li>{choice}</li>" for choice in choices if choice.strip())
    return f"<ul>{items}</ul>" if items else ""


def question_title(item: Element, content: Content) -> str:
    """The start of its text takes the place of a title such as "Question 3", or of a mere identifier."""
    title = " ".join(item.get("title", "").split())
    if _DEFAULT_TITLE.fullmatch(title) or title == item.get("identifier"):
        start = content.text.strip().partition("\n")[0][:200]
        return shorten(start, 80, placeholder="…").removeprefix("…") or start[:80] or title or "Question"
    return title
