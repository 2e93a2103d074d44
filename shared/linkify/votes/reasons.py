"""The reasons in an upload: a table beside the votes, with a row only for each vote that has one."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from linkify import limits
from linkify.columnar.arrays import Bools, Columns, Ints, distinct_rows
from linkify.columnar.packing import Package
from linkify.consensus.tensor import Votes
from linkify.errors import InputError
from linkify.tables.cells import located
from linkify.tables.coded import Coded, first_lines

_KEY = ("actor", "resource", "concept")


def check_reason(text: str) -> None:
    if len(text) > limits.REASON_LENGTH:
        raise InputError(f"a reason may have {limits.REASON_LENGTH:,} characters, and this has {len(text):,}")
    if "\0" in text:
        raise InputError("a reason may not hold a NUL character")


@dataclass(frozen=True)
class Reasons(Columns):
    actor: Ints
    resource: Ints
    concept: Ints
    text: NDArray[np.object_]

    @classmethod
    def none(cls) -> Self:
        nothing = np.empty(0, np.int32)
        return cls(nothing, nothing, nothing, np.empty(0, object))

    @classmethod
    def of_column(cls, column: Coded, rows: Bools | slice, votes: Votes, lines: Ints) -> Self:
        """From a table's column. `rows` picks those that are the `votes`, which stand on these `lines`."""
        codes = column.codes[rows]
        for text, line in zip(column.values, first_lines(codes, len(column.values), lines), strict=True):
            if line:
                with located(None, int(line)):
                    check_reason(text)
        texts = np.array(column.values, object)[codes]
        return cls(votes.actor, votes.resource, votes.concept, texts)[texts != ""]

    def resolved(self, actor: Ints, resource: Ints, concept: Ints) -> Self:
        """As `Ballots.resolved`. A repeated vote keeps the reason that sorts first, whatever the order of rows."""
        rows = replace(
            self, actor=actor[self.actor], resource=resource[self.resource], concept=concept[self.concept]
        )
        rows = rows[(rows.actor >= 0) & (rows.resource >= 0) & (rows.concept >= 0)]
        rows = rows[np.argsort(rows.text)]
        return rows[distinct_rows(rows.resource, rows.concept, rows.actor)]

    def packed(self) -> tuple[dict[str, Any], dict[str, Ints]]:
        """What these rows add to a container's meta, and to its arrays."""
        if not len(self):
            return {}, {}
        return {"reasons": self.text.tolist()}, {f"reasons.{name}": getattr(self, name) for name in _KEY}

    @classmethod
    def unpack(cls, package: Package, shape: tuple[int, int, int]) -> Self:
        if "reasons" not in package.meta:
            return cls.none()
        texts = package.names("reasons")
        for text in texts:
            check_reason(text)
        actor, resource, concept = (
            package.positions(f"reasons.{name}", count) for name, count in zip(_KEY, shape, strict=True)
        )
        return package.aligned(cls(actor, resource, concept, np.array(texts, object)))
