"""The headings that files of answers use, and the user's own choice of columns."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from linkify.errors import InputError
from linkify.tables import Table
from linkify.tables.cells import shown
from linkify.tables.header import fold
from linkify.votes_file import VOTES

_WHO = ("student", "user", "learner", "pupil", "examinee", "respondent", "person", "anon student")
LOGINS = ["email", "email address", "student email", "user email", "username", "login", "sis user id"]
IDS = [*(word + ending for word in _WHO for ending in ("", "s", " id", " key", " number")), "id", *LOGINS]
NAMES = ["student name", "name", "full name"]
STUDENT = [*IDS, *NAMES]
"""The headings of the students' column, best first."""
PERSONAL = [*STUDENT, "first name", "last name", "surname", "sis login id", "id number"]
RESOURCE = ["resource", *VOTES.columns["resource"], "problem", "problem id", "problem name"]

SUMMARIES = {
    *("total", "totals", "grandtotal", "totalcorrect", "percentcorrect"),
    *("average", "averages", "mean", "classaverage", "overallaverage"),
}
"""The folded labels of rows that sum up the others."""


@dataclass(frozen=True)
class Columns:
    """What the user says about a file's columns. It overrides what their headings suggest."""

    student: str | None = None
    resource: str | None = None
    mark: str | None = None
    order: str | None = None
    """The heading of the column of times or numbers that orders a student's attempts."""
    out_of: str | float | None = None
    """The maximum mark, or the heading of the column that holds it."""
    questions: Collection[str] = ()
    """Headings of a gradebook's questions. `*` stands for any text."""
    ignore: Collection[str] = ()
    """Headings of columns to leave out. `*` stands for any text."""


def places(headings: Sequence[str], names: Iterable[str]) -> list[int]:
    """The positions of the headings that match these names, in the order of the names."""
    folded = [fold(heading) for heading in headings]
    wanted = dict.fromkeys(map(fold, names))
    return [at for name in wanted for at, heading in enumerate(folded) if heading == name]


def chosen(table: Table, patterns: Iterable[str | None], option: str) -> list[int]:
    """The positions of the columns that an option names. Raises if it names none."""
    found: list[int] = []
    for pattern in filter(None, patterns):
        wildcard = pattern.casefold().replace("[", "[[]").replace("?", "[?]")
        exact = [at for at, heading in enumerate(table.headings) if heading == pattern]
        own = exact or [
            at for at, heading in enumerate(table.headings) if fnmatchcase(heading.casefold(), wildcard)
        ]
        if not own:
            raise InputError(f"no column is headed {shown(pattern)}, as {option} says", line=table.line)
        found += own
    return found


def one_chosen(table: Table, pattern: str | None, option: str) -> int | None:
    found = chosen(table, [pattern], option)
    if len(found) > 1:
        raise InputError(f"{option} {shown(pattern)} names {len(found)} columns, not one", line=table.line)
    return found[0] if found else None


def without_ignored(table: Table, columns: Columns) -> list[str]:
    """The headings, with a blank for each that the user leaves out."""
    ignored = set(chosen(table, columns.ignore, "--ignore"))
    return ["" if at in ignored else heading for at, heading in enumerate(table.headings)]


def distinct(table: Table, positions: Iterable[int]) -> dict[str, int]:
    """These positions by their headings. Raises if two have the same."""
    found: dict[str, int] = {}
    for at in positions:
        if found.setdefault(table.headings[at], at) != at:
            raise InputError(f"the column {shown(table.headings[at])} is given twice", line=table.line)
    return found


class Namesakes:
    """Refuses rows that share a student's key but differ in another identifying column, such as an email address."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._seen: dict[tuple[str, str], str] = {}

    def check(self, names: list[str], heading: str, cells: list[str], lines: Iterable[int]) -> None:
        for name, cell, line in zip(names, cells, lines, strict=True):
            if cell and self._seen.setdefault((heading, name), cell.casefold()) != cell.casefold():
                raise InputError(
                    f"two rows of {shown(name)} differ under {shown(heading)}; give --student-column "
                    f"{shown(heading)} if they are two students, or {shown(self._key)} if they are one",
                    line=line,
                )
