"""Brings a table, however people laid it out, to one row for each vote, and notes what that took."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from linkify import limits
from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.errors import InputError, LimitError
from linkify.names.labels import normal_label
from linkify.tables.cells import as_score, as_vote, listed, shown
from linkify.tables.coded import Coded, first_lines
from linkify.votes.headings import Plan, names_a_rater
from linkify.votes.no_answer import (
    MISSING,
    SUSPECT,
    marks_among_concepts,
    marks_among_votes,
    with_one_spelling,
)
from linkify.votes.rows import Rows, holds
from linkify.votes.tag_lists import MAY_BE_LIST, split_column, split_tags

Known = Callable[[], Iterable[str]]
"""Lists the keys, codes, labels and aliases of the vocabulary. It is called only if some cell is in doubt."""

_JOINT = re.compile(r" [/+] ")
_FEW_ROWS = 5
"""In fewer rows than this, a rater may by chance name nothing that another rater names."""


@dataclass
class Reshaper:
    plan: Plan
    cells: Mapping[int, Coded]
    """The columns of text, by position."""
    scores: Mapping[int, Floats]
    lines: Ints
    known: Known | None
    notes: list[str] = field(default_factory=list)
    several: bool = False
    """Whether some row turned out to give several tags."""

    def rows(self, *, exact: bool) -> Rows:
        """With `exact`, each cell of concepts is one name, whatever it holds."""
        plan = self.plan
        if plan.raters:
            self._check_raters()
            rows = self._by_rater(plan.raters, "vote" if "concept" in plan.positions else "concept")
        elif plan.repeats:
            rows = self._numbered()
        else:
            rows = self._rows(plan.positions)
        return rows if exact else self._split(self._respelt(self._answered(rows)))

    @cached_property
    def _names(self) -> set[str]:
        return set(map(normal_label, self.known() if self.known else ()))

    def _rows(self, positions: Mapping[str, int]) -> Rows:
        columns = {name: self.cells[at] for name, at in positions.items() if name != "score"}
        for name in columns.keys() - {"concept", "vote"}:
            if MISSING in (values := columns[name].values):
                columns[name] = Coded.of([one * (one != MISSING) for one in values], columns[name].codes)
        return Rows(columns, self.scores[positions["score"]] if "score" in positions else None, self.lines)

    def _numbered(self) -> Rows:
        """Columns `tag 1`, `tag 2`. A row whose tags are all empty stays, to say that the actor looked."""
        plan = self.plan
        places = plan.tags()
        self._refuse_matrix(places)
        if plan.positions.keys() == {"resource", "concept"} and self._mostly_repeat(places):
            return self._by_rater(places, "concept")
        first, *later = (self._rows(plan.positions | some) for some in [{}, *plan.repeats])
        filled = [~holds(part.columns["concept"], {"", MISSING}) for part in (first, *later)]
        self.several = bool((np.sum(filled, axis=0) > 1).any())
        filled[0] |= ~np.any(filled, axis=0)
        return Rows.joined([part[rows] for part, rows in zip((first, *later), filled, strict=True)])

    def _mostly_repeat(self, places: list[int]) -> bool:
        """Whether a third of the rows give one label twice, as several raters would and one actor would not."""
        twice = np.zeros(len(self.lines), np.bool_)
        for left, right in pairwise(self.cells[at] for at in places):
            same = {value: at for at, value in enumerate(right.values) if value not in ("", MISSING)}
            twice |= np.array([same.get(one, -1) for one in left.values], int)[left.codes] == right.codes
        return 3 * int(twice.sum()) >= len(twice) > 0

    def _by_rater(self, places: list[int], name: str) -> Rows:
        """An empty cell says that the rater did not look."""
        shared, parts = self._rows(self.plan.positions), []
        raters = [self.plan.headings[at] for at in places]
        if twice := [rater for rater, count in Counter(raters).items() if count > 1]:
            raise InputError(f"two columns are headed {shown(twice[0])}; give each rater its own heading")
        for at, rater in zip(places, raters, strict=True):
            part = shared.with_column(name, self.cells[at])[~holds(self.cells[at], {""})]
            count = len(part.lines)
            parts.append(
                part.with_column("actor", Coded([rater] if count else [], np.zeros(count, np.int32)))
            )
        self.notes.append(f"Read the columns {listed(raters)} as one rater each.")
        return Rows.joined(parts)

    def _check_raters(self) -> None:
        """Any heading could be a rater's name, so the cells must look like ratings."""
        plan = self.plan
        assert plan.refusal
        if "concept" in plan.positions:
            texts = self._texts(plan.raters)
            if not texts or not _all_parse(texts - marks_among_votes(texts), as_vote):
                raise plan.refusal
            return
        if all(names_a_rater(plan.headings[at]) for at in plan.raters):
            return
        self._refuse_matrix(plan.raters)
        tags = {
            at: {normal_label(tag) for text in self._texts([at]) for tag in split_tags(text)}
            for at in plan.raters
        }
        uses = Counter(chain.from_iterable(tags.values()))
        apart = [at for at, own in tags.items() if all(uses[tag] == 1 for tag in own)]
        advice = "if each column is a rater, start its heading with 'rater'"
        if len(apart) == len(tags):
            raise InputError(f"{plan.refusal.cause}; {advice}")
        for at in apart:
            if np.count_nonzero(~holds(self.cells[at], {"", MISSING})) >= _FEW_ROWS:
                cause = f"the column {shown(plan.headings[at])} shares no concept with the raters' columns"
                raise InputError(f"{cause}; remove it or put the word 'note' in its heading, or, {advice}")

    def _refuse_matrix(self, places: list[int]) -> None:
        texts = self._texts(places) - {"x", "X", "✓"}
        if self._texts(places) and "-1" not in texts:
            texts -= marks_among_votes(texts)
            if _all_parse(texts, as_vote) or _all_parse(texts, as_score):
                headings = listed([self.plan.headings[at] for at in places])
                raise InputError(
                    f"the columns {headings} hold only marks such as 0 and 1, so each could be a concept or a rater;"
                    " start each rater's heading with 'rater', or give each resource and concept a row"
                )

    def _texts(self, places: list[int]) -> set[str]:
        return {text for at in places for text in self.cells[at].values} - {"", MISSING}

    def _answered(self, rows: Rows) -> Rows:
        """Without the rows that say "no answer". They are neither a vote nor coverage."""
        concept = rows.columns["concept"]
        if "vote" in rows.columns:
            vote = rows.columns["vote"]
            rows = self._without(rows, vote, marks_among_votes(vote.values), "")
            return self._without(rows, rows.columns["concept"], {MISSING} & set(concept.values), "")
        marks = marks_among_concepts(concept.values, lambda: self._names)
        doubtful = {one for one in concept.values if one.lower() in SUSPECT} - marks
        if names := sorted(one for one in doubtful if normal_label(one) not in self._names):
            self.notes.append(f"Read {listed(names)} as a concept. If it means no answer, write n/a.")
        advice = " If -1 is a class, write 1 as +1." if "-1" in marks else ""
        return self._without(rows, concept, marks, advice)

    def _respelt(self, rows: Rows) -> Rows:
        concept = rows.columns["concept"]
        spelt = with_one_spelling(concept.values)
        if spelt == concept.values:
            return rows
        spelt = [old if old in self._names else new for old, new in zip(concept.values, spelt, strict=True)]
        return rows.with_column("concept", Coded.of(spelt, concept.codes))

    def _without(self, rows: Rows, column: Coded, marks: set[str], advice: str) -> Rows:
        if not marks:
            return rows
        marked: Bools = holds(column, marks)
        if count := int(marked.sum()):
            names = listed(sorted({"NA" if mark == MISSING else mark for mark in marks}))
            self.notes.append(f"Left out {_cells(count)} with {names}, which means no answer.{advice}")
        return rows[~marked]

    def _split(self, rows: Rows) -> Rows:
        """A row for each tag of a cell that lists several."""
        concept = rows.columns["concept"]
        self._note_joined(concept.values)
        if not any(map(MAY_BE_LIST.search, concept.values)):
            return rows
        plural = (self.plan.heading("concept") or "").endswith("s")
        lists = split_column(concept.values, self._names, plural=plural)
        tags = [lists.get(cell, [cell]) or [""] for cell in concept.values]
        counts = np.array(list(map(len, tags)), np.int64)
        each = counts[concept.codes]
        if each.sum() > limits.FILE_ROWS:
            raise LimitError(f"the table lists more than {limits.FILE_ROWS:,} tags; split it")
        self.several |= bool(counts.max() > 1)
        self._note_lists(concept, rows.lines, lists)
        row = np.repeat(np.arange(len(each)), each)
        place = np.arange(len(row)) - (np.cumsum(each) - each)[row]
        codes = (np.cumsum(counts) - counts)[concept.codes[row]] + place
        return rows[row].with_column("concept", Coded.of(list(chain.from_iterable(tags)), codes))

    def _note_joined(self, cells: list[str]) -> None:
        """`heat / light` may be two tags or a path, so it stays whole, with a note if a part also stands alone."""
        alone = set(cells)
        joined = [
            cell for cell in cells if len(parts := _JOINT.split(cell)) > 1 and alone.intersection(parts)
        ]
        self._note_whole([cell for cell in joined if normal_label(cell) not in self._names])

    def _note_lists(self, concept: Coded, lines: Ints, lists: Mapping[str, list[str]]) -> None:
        first = dict(zip(concept.values, first_lines(concept.codes, len(concept.values), lines), strict=True))
        if split := [cell for cell, tags in lists.items() if len(tags) > 1 and cell[0] != "["]:
            cell, count = split[0], int(holds(concept, set(split)).sum())
            self.notes.append(
                f"Read {_cells(count)} as several tags, such as {shown(cell)} on line {first[cell]}."
                ' To keep a name whole, write it as ["name"].'
            )
        # Beside lists by commas, even "Work, energy and power" may be two tags.
        commas = any("," in cell and not any("," in tag for tag in lists[cell]) for cell in split)
        whole = [
            cell
            for cell, tags in lists.items()
            if tags == [cell]
            and normal_label(cell) not in self._names
            and (len(split_tags(cell)) > 1 or (commas and ", " in cell))
        ]
        self._note_whole(whole)

    def _note_whole(self, whole: list[str]) -> None:
        if whole:
            self.notes.append(
                f"Read {listed(whole)} as one concept{' each' * (len(whole) > 1)}."
                " To give several tags, separate them with semicolons."
            )


def _cells(count: int) -> str:
    return f"{count:,} cell{'s' * (count > 1)}"


def _all_parse(texts: Iterable[str], parse: Callable[[str], object]) -> bool:
    with suppress(InputError):
        for text in texts:
            parse(text)
        return True
    return False
