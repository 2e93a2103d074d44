"""Which column of a file of answers is which, as far as its heading tells."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from linkify.errors import InputError
from linkify.tables import Layout, Table
from linkify.tables.cells import shown
from linkify.tables.header import fold
from linkify.votes_file import VOTES

_WHO = ("student", "user", "learner", "pupil", "examinee", "respondent", "person", "anon student")
_LOGINS = ["email", "email address", "student email", "user email", "username", "login", "sis user id"]
_IDS = [*(word + ending for word in _WHO for ending in ("", "s", " id", " key", " number")), "id", *_LOGINS]
_NAMES = ["student name", "name", "full name"]
_RESOURCE = [*VOTES.columns["resource"], "problem", "problem id", "problem name"]
_MARKS = (["correct"], ["is correct", "correctness", "right"], ["score", "outcome", "result"], ["response"])
"""Headings of the column of marks, best first. `response` is last, since it often holds what the student wrote."""

PAIRS = Layout({"student": [*_IDS, *_NAMES], "resource": _RESOURCE}, needs=["student", "resource"])
LONG = Layout(
    {
        **PAIRS.columns,
        "correct": [heading for peers in _MARKS for heading in peers],
        "attempt": ["attempt number", "attempt no"],
        "timestamp": ["time stamp"],
    },
    needs=["student", "resource", "correct"],
)
GRADEBOOK = Layout({"student": [*_IDS, *_NAMES]}, needs=["student"])
Q_MATRIX = Layout({"resource": _RESOURCE}, needs=["resource"])

_PERSONAL = [*_IDS, *_NAMES, "first name", "last name", "surname", "sis login id", "id number"]
_NO_QUESTION = {
    fold(heading)
    for heading in (
        *_PERSONAL,
        *("class", "section", "group", "status", "attempt", "total", "total score", "score", "grade"),
        *("date", "timestamp", "started on", "completed", "time taken"),
    )
}
_SELDOM_QUESTION = {
    fold(heading)
    for heading in (
        *("gender", "sex", "female", "male", "girl", "boy", "age", "race", "ethnicity", "minority"),
        *("ell", "esl", "eal", "iep", "sen", "sped", "frl", "frpl", "fsm", "ses", "disability", "gifted"),
        *("school", "teacher", "cohort", "year", "country", "state", "language", "native speaker"),
        *("treatment", "treated", "control", "condition", "wave", "consent"),
        *("absent", "present", "attendance", "late", "retake", "pass", "passed"),
        *("time", "sum", "percent", "average", "mean"),
    )
}
_NOTE = re.compile(r"(?:\b|_)(?:notes?|comments?|remarks?|unnamed)(?:\b|_)", re.IGNORECASE)
_LEGEND = re.compile(r"[(\[][^()\[\]]*[=/][^()\[\]]*[)\]]")
"""Matches a legend in a heading, as in `Gender (1 = girl)` and `Late [0/1]`."""
_FLAG = re.compile(r"^(?:is|has|student)|(?:code|flag)$")


@dataclass(frozen=True)
class Wide:
    """The positions of the columns in a table that has a row for each student, or for each resource."""

    key: int
    marks: list[int]
    labels: Sequence[int] = ()
    """The columns in which a row without a key may be labelled `Total`."""
    identities: Sequence[int] = ()
    """The columns that identify a student besides the key. Rows with the same key must agree in them."""
    doubtful: Sequence[int] = ()
    """The columns of `marks` that may be facts about the student instead."""
    optional: Sequence[int] = ()
    """The columns of `marks` that are skipped if they hold anything but marks."""
    order: Mapping[str, int] = field(default_factory=dict)
    """The columns `attempt` and `timestamp`, which order the rows of one key."""


def gradebook(table: Table, questions: Collection[str]) -> Wide:
    """Find the columns of a gradebook. `questions` are the headings that the user says are questions."""
    headings = table.headings
    if unknown := [one for one in questions if one not in headings]:
        raise InputError(f"no column is headed {shown(unknown[0])}, as --question says", line=table.line)
    keys = _places(headings, GRADEBOOK.columns["student"])
    if not keys or "correct" in map(fold, headings):
        table.positions(LONG)  # Raises an error that names the missing columns.
    vouched = [at for at, heading in enumerate(headings) if heading in questions and at != keys[0]]
    free = [at for at in _unremarked(headings) if fold(headings[at]) not in _NO_QUESTION]
    traits = [at for at in free if at not in vouched and _is_trait(headings[at])]
    rest = sorted({*free, *vouched} - {*traits})
    wordy = [at for at in rest if not re.search(r"\d", _LEGEND.sub("", headings[at]))]
    order = {
        name: at for name in ("attempt", "timestamp") for at in _places(headings, [name]) if at not in vouched
    }
    wide = Wide(keys[0], rest, _places(headings, _PERSONAL), _identities(headings, keys[0]), order=order)
    # Facts about students may be 1 and 0 too. A heading without a number is doubtful only if most others have one.
    if 2 * len(wordy) <= len(rest):
        return replace(wide, doubtful=[at for at in wordy if at not in vouched])
    return replace(wide, marks=sorted(rest + traits), doubtful=traits, optional=traits)


def q_matrix(table: Table) -> Wide:
    key, headings = table.positions(Q_MATRIX)["resource"], table.headings
    named = [at for at, heading in enumerate(headings) if heading and not fold(heading).startswith("unnamed")]
    marks = [at for at in named if at != key and fold(headings[at]) != "total"]
    # A heading with "notes" may be a concept ("Musical notes"), so its column is skipped only if it holds text.
    return Wide(key, marks, optional=[at for at in marks if _NOTE.search(headings[at])])


def long_places(table: Table, layout: Layout) -> dict[str, int]:
    """The positions of the layout's columns. If several could give the student or the mark, the best is taken."""
    headings = table.headings
    # With a row for each answer, `id` may well number the rows.
    students = sorted(_places(headings, PAIRS.columns["student"]), key=lambda at: fold(headings[at]) == "id")
    best = {"student": students[:1], "correct": mark_places(headings)[:1]}
    columns = {
        name: [headings[at] for at in best[name]] if best.get(name) else others
        for name, others in layout.columns.items()
    }
    return table.positions(replace(layout, columns=columns))


def mark_places(headings: Sequence[str]) -> list[int]:
    """The positions of the columns of a long table whose headings best fit the mark."""
    return next(filter(None, (_places(headings, peers) for peers in _MARKS)), [])


def long_identities(headings: Sequence[str], key: int) -> list[int]:
    """The columns that tell students of one name apart. `id` counts only if the key column holds names."""
    named = key in _places(headings, _NAMES)
    return [at for at in _identities(headings, key) if named or fold(headings[at]) != "id"]


def _identities(headings: Sequence[str], key: int) -> list[int]:
    return [at for at in _places(headings, _IDS) if at != key]


def _places(headings: Sequence[str], names: Iterable[str]) -> list[int]:
    """The positions of the headings that match these names, in the order of the names."""
    folded = [fold(heading) for heading in headings]
    return [at for name in map(fold, names) for at, heading in enumerate(folded) if heading == name]


def _unremarked(headings: Sequence[str]) -> list[int]:
    return [at for at, heading in enumerate(headings) if heading and not _NOTE.search(heading)]


def _is_trait(heading: str) -> bool:
    bare = fold(_LEGEND.sub("", heading))
    return bare in _SELDOM_QUESTION or _FLAG.sub("", bare) in _SELDOM_QUESTION
