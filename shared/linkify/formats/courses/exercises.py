"""The exercises and solutions in a lesson's HTML, as lesson generators mark them."""

import re
from collections import Counter

from selectolax.lexbor import LexborNode

from linkify.formats.courses.headings import EXERCISE

_BOX = ":is(div, section, aside, article, blockquote, details)"
_SOLUTIONS = f"{_BOX}:is(.solution, .answer, .solution-like, .accordion-solution)"
_NOTES = f"{_BOX}:is(.instructor, .instructor-note)"
_TITLED = "details, aside, div.admonition, div.callout"
_EXERCISES = f"{_BOX}:is(.challenge, .exercise, .exercise-like)"
_SOLUTION_TITLE = re.compile(
    r"\W*(?:(?:click|tap|here|to|for|show|see|reveal|view|me|the|an?|model|sample|suggested)\s+){0,6}"
    r"(?:solution|answer)s?(?:\W*$|\s*[:(\d]|\s+(?:to|for|key)\b)",
    re.IGNORECASE,
)


def mark_exercises(root: LexborNode, left_out: Counter[str]) -> None:
    """Marks the exercises for `fill_page`, and removes solutions and notes for instructors."""
    solutions = [*root.css(_SOLUTIONS), *filter(_is_titled_solution, root.css(_TITLED))]
    for things, boxes in (("solutions", solutions), ("notes for instructors", root.css(_NOTES))):
        for box in boxes:
            if box.parent is not None and box.mem_id != root.mem_id:
                left_out[things] += 1
                box.decompose(recursive=False)
    for box in root.css(_EXERCISES):
        box.attrs[EXERCISE] = ""


def _is_titled_solution(box: LexborNode) -> bool:
    first = next((child for child in box.iter() if child.is_element_node), None)
    return first is not None and bool(_SOLUTION_TITLE.match(first.text()[:200]))
