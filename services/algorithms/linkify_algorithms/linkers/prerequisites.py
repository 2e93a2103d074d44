"""Proposes which earlier lessons of its collection to read before each lesson.

The links join resources, not concepts. One link then serves every vocabulary, a teacher has only that one to
correct, and learning paths can treat it as advice.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

import numpy as np

from linkify.kinds import ASSESSING
from linkify_algorithms.linkers.library import Library, Linker, Proposal
from linkify_algorithms.linkers.reliance import Lesson, reliances

_LESSON_KINDS = frozenset(("section", "lesson", "page", "module", "video", "clip"))
_PROPOSED = 5
_LEAST_SCORE = 0.1
_MOST_SURE = 0.9
"""Below 1, so that what a person says comes first."""
_QUESTIONS_SHARE = 0.6


def propose(library: Library) -> Iterator[Proposal]:
    parents, taught = library.targets("part_of"), library.targets("teaches")
    exercises = defaultdict(list)
    for id, resource in library.resources.items():
        for parent in parents.get(id, ()) if resource.kind in ASSESSING else ():
            exercises[parent].append(id)
    stated = library.targets("requires")
    ruled_out = _ruled_out(library)
    for name, members in library.collections.items():
        ids = [id for id in _lessons(library, members, parents, taught) if library.home[id] == name]
        if len(ids) < 2:
            continue
        lessons = [_lesson(library, id, taught.get(id, ()), exercises[id]) for id in ids]
        is_full = np.array([library.resources[id].kind != "introduction" for id in ids])
        for id, (first, by_text, by_questions) in zip(ids, reliances(lessons), strict=True):
            # Where the authors name what their readiness questions test, the questions have nothing to add.
            share = _QUESTIONS_SHARE if by_questions.any() and id not in stated else 0
            scores = (1 - share) * by_text + share * by_questions
            # A chapter's introduction is no prerequisite. The best full lesson takes its place and its score.
            best = scores.max(initial=0)
            scores *= is_full[first : first + len(scores)]
            scores *= best / max(scores.max(initial=0), _LEAST_SCORE)
            for at in np.argsort(-scores, kind="stable")[:_PROPOSED].tolist():
                if scores[at] >= _LEAST_SCORE and (ids[first + at], id) not in ruled_out:
                    is_tested = share * by_questions[at] > (1 - share) * by_text[at]
                    reason = (
                        "The later lesson opens with a question on what the earlier one teaches."
                        if is_tested
                        else "The later lesson uses words and formulas that the earlier one teaches."
                    )
                    yield Proposal(ids[first + at], "prerequisite_of", id, _MOST_SURE * scores[at], reason)


def _lessons(
    library: Library, members: Sequence[int], parents: dict[int, list[int]], taught: Container[int]
) -> list[int]:
    """The members that explain something. A lesson's parts, such as a video's clips, go with the lesson."""
    found = dict.fromkeys(
        id
        for id in members
        if (one := library.resources[id]).text
        and (one.kind in _LESSON_KINDS or (one.kind == "introduction" and id in taught))
    )
    return [id for id in found if not any(parent in found for parent in parents.get(id, ()))]


def _lesson(library: Library, id: int, taught: Sequence[int], exercises: Sequence[int]) -> Lesson:
    labels = [library.concepts[one].label for one in taught if one in library.concepts]
    questions, others = list[str](), list[str]()
    for one in exercises:
        is_opening = (library.resources[one].details or {}).get("type") == "be-prepared"
        (questions if is_opening else others).append(library.texts[one])
    resource = library.resources[id]
    # Every section's number has the same shape, and would pass for a shared formula.
    headings = "\n".join([resource.title.lstrip("0123456789. "), *labels])
    return Lesson(resource.text or "", headings, "\n".join(others), questions)


def _ruled_out(library: Library) -> set[tuple[int, int]]:
    """The pairs of an earlier and a later lesson that people have refused, or have put the other way round."""
    backwards = ((later, earlier) for earlier, later in library.links.get("prerequisite_of", ()))
    return {*library.refused.get("prerequisite_of", ()), *backwards}


LINKER = Linker(
    "prerequisite-linker",
    "Proposes the earlier lessons of a collection whose words and formulas a lesson uses.",
    ["prerequisite_of"],
    propose,
)
