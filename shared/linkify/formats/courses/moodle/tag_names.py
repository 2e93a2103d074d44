"""Accepted tags under names that Moodle stores unchanged."""

import re
from collections import defaultdict
from collections.abc import Iterable

from linkify.formats.courses.course import Tag, Tags

_LONGEST = 50
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
# Moodle deletes these three, which would make "x<0" and "x>0" one tag.
_LOOKALIKES = str.maketrans("<>`", "\N{FULLWIDTH LESS-THAN SIGN}\N{FULLWIDTH GREATER-THAN SIGN}'")
_NEW_QUESTIONS = (
    "Moodle's import makes new questions. It does not add tags to the questions that are in its bank, "
    "and quizzes go on using those."
)


class TagNames:
    """Adds to the notes of `tags` what the user must know."""

    def __init__(self, tags: Tags) -> None:
        self._tags = tags
        codes = {tag.identifier: tag.code for listed in tags.by_place.values() for tag in listed}
        self._names = {identifier: _cleaned(code) for identifier, code in codes.items()}
        alike = defaultdict(list)
        for identifier, name in self._names.items():
            alike[name.lower()].append(identifier)
        for name, identifiers in alike.items():
            for identifier in identifiers if len(identifiers) > 1 or not name else ():
                self._names[identifier] = (
                    f"{self._names[identifier][: _LONGEST - 9]} {identifier[:8]}".strip()
                )
        self.note(_NEW_QUESTIONS)
        if changed := [(codes[key], name) for key, name in self._names.items() if name != codes[key]]:
            code, name = changed[0]
            self.note(
                f"Codes that Moodle would alter or confuse have other names in the file ({len(changed)} in all): "
                f"{code!r} is {name!r}."
            )
        # The tags of a description's sections go to the description, whose place theirs start with.
        self._by_question: dict[str, list[Tag]] = defaultdict(list)
        for place, listed in tags.by_place.items():
            question = re.match(r".*?#q[0-9]+(?=#)", place, re.DOTALL)
            self._by_question[question[0] if question else place] += listed

    def missing(self, place: str, present: Iterable[str]) -> list[str]:
        """The names that the question at this place should have and has not. Moodle ignores their case."""
        known = {_cleaned(name).lower() for name in present}
        names = dict.fromkeys(self._names[tag.identifier] for tag in self._by_question.get(place, ()))
        return [name for name in names if name.lower() not in known]

    def note(self, note: str) -> None:
        if note not in self._tags.notes:
            self._tags.notes.append(note)


def _cleaned(code: str) -> str:
    # In GIFT, "[id:" anywhere in a comment would set the question's ID number.
    name = _CONTROL.sub(" ", code).translate(_LOOKALIKES).replace("[id:", "[id :")
    return " ".join(name.split())[:_LONGEST].strip()
