"""The exercises and solutions in a lesson's HTML, as lesson generators mark them."""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from linkify.formats.courses.headings import EXERCISE, LEVELS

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
_LABEL = re.compile(r"\W*(?:solution|answer)s?[\W\d]*", re.IGNORECASE)
_EXERCISE_TITLE = re.compile(
    r"[\W\d]*(?:(?:exercises?|homework|quiz|questions)\s*(?:$|[\d:.(#–—-])|(?:question|problem|task|challenge)\s*\d)",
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
    for blocks in list(_unboxed_solutions(root)):
        left_out["solutions"] += 1
        for block in blocks:
            block.decompose(recursive=False)
    for box in root.css(_EXERCISES):
        box.attrs[EXERCISE] = ""


def _is_titled_solution(box: LexborNode) -> bool:
    first = next((child for child in box.iter() if child.is_element_node), None)
    return first is not None and bool(_SOLUTION_TITLE.match(first.text()[:200]))


def _unboxed_solutions(root: LexborNode) -> Iterator[list[LexborNode]]:
    """After an exercise's heading, a section called "Solution" or a paragraph that opens with a bold "Answer:".

    Elsewhere these are a worked example's, or a chemistry lesson's subject.
    """
    exercise = ""  # The tag of the heading of the exercise that is being read.
    taken: set[int] = set()
    for node in root.css(", ".join((*LEVELS, "p:has(> :is(b, strong):first-child)"))):
        if node.mem_id in taken:
            continue
        tag, text = node.tag or "", node.text()[:200].strip()
        label = node if tag in LEVELS else node.css("b, strong")[0]
        if exercise and tag >= exercise and _SOLUTION_TITLE.match(text) and _LABEL.fullmatch(label.text()):
            blocks = _solution_at(node)
            taken.update(inner.mem_id for block in blocks for inner in block.traverse())
            yield blocks
        elif tag in LEVELS and (not exercise or tag <= exercise):
            exercise = tag if _EXERCISE_TITLE.match(text) else ""


def _solution_at(start: LexborNode) -> list[LexborNode]:
    """A heading with its section, a paragraph, or a lone label with the block after it."""
    blocks, node = [start], start.next
    if start.tag == "p" and start.text().strip(" \n:.") != start.css("b, strong")[0].text().strip(" \n:."):
        return blocks
    while node is not None and not (node.tag in LEVELS and (node.tag or "") <= (start.tag or "")):
        blocks.append(node)
        if start.tag == "p" and node.is_element_node:
            break
        node = node.next
    return blocks
