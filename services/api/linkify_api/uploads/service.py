"""An upload of votes and coverage, from the file to the flip that shows it."""

import io
from typing import BinaryIO

import numpy as np
import sqlalchemy as sa

from linkify.arrays import Bools, Ints, distinct, find_rows
from linkify.ballots import Ballots
from linkify.packing import is_packed
from linkify.schemas.uploads import Counts, Receipt, UploadOptions
from linkify.schemas.vocabularies import NewVocabulary
from linkify.votes_file import read_votes
from linkify_api.auth.caller import Caller
from linkify_api.ledger import spans
from linkify_api.ledger.books import BOOKS, COVERAGE, VOTES, Entries, vote_values
from linkify_api.ledger.edits import Edit
from linkify_api.ledger.staging import Staging
from linkify_api.problems import ConflictError
from linkify_api.uploads import making
from linkify_api.uploads.names import MISSING, Names
from linkify_api.uploads.parcel import Parcel
from linkify_api.vocabularies import service as vocabularies


def upload_file(staging: Staging, caller: Caller, file: BinaryIO, options: UploadOptions) -> Receipt:
    file.seek(0)
    if not is_packed(file.read(9)):
        file.seek(0)
        file = io.BytesIO(read_votes(file, options.filename or "upload").to_bytes())
    db, ballots = staging.db, Parcel.open(file)
    names = Names(staging, caller, ballots, options)
    names.check()
    new = NewVocabulary(
        name=options.vocabulary, one_of=options.one_of or ballots.one_of, relation=options.relation or "about"
    )
    if options.create and making.vocabulary(staging, caller, new):
        names.made["vocabularies"] = Counts(added=1)
    vocabulary = db.read_now(vocabularies.row, options.vocabulary)
    making.check_one_of(vocabulary, new.one_of)
    scope_id = making.scope(staging, options.relation or vocabulary["relation"], options.vocabulary)
    names.resolve()

    actors = _present(names.ids["actors"]) if ballots.actors else np.array([caller.id])
    staging.claim({(scope_id, int(actor)) for actor in actors})
    counts = {"votes": Counts(), "coverage": Counts()}
    had, loses = np.zeros((2, actors.max(initial=0) + 1), np.int64)
    for sources, some in ballots.stretches(names.ids["resources"]):
        for old, edit in _edits(names, scope_id, actors, sources, some):
            staging.stage(edit)
            counts[edit.book.table.name] += edit.counts()
            if edit.book is VOTES:
                had += np.bincount(old.actor, minlength=len(had))
                loses += np.bincount(edit.dropped.actor, minlength=len(had))
    if options.replace and not options.force:
        _refuse_great_loss(names, had, loses)
    receipt = Receipt(counts=counts | names.made, skipped=names.skipped)
    named = options.model_copy(update={"filename": options.filename or ballots.source})
    return making.finish(staging, caller, receipt, lambda conn: making.versions(conn, [scope_id]), named)


def _edits(
    names: Names, scope_id: int, actors: Ints, stretch: range, ballots: Ballots
) -> list[tuple[Entries, Edit]]:
    """For the votes and for the coverage: what is stored in this stretch, and what changes."""
    staging, options = names.staging, names.options
    votes, looked = ballots.resolved(names.ids["actors"], names.ids["resources"], names.ids["concepts"])
    cast = Entries.of(
        votes.resource, votes.concept, votes.actor, vote_values(votes.yes, votes.score, options.derived)
    )
    covered = Entries.of(looked.resource, 0, looked.actor, 0)
    known = None if ballots.known is None else _present(names.ids["concepts"][ballots.known])
    sources = stretch if options.replace else distinct(np.concatenate([cast.source, covered.source]))
    old_votes, old_coverage = (staging.db.read_now(book.read_of, scope_id, actors, sources) for book in BOOKS)
    vote_edit = Edit.between(
        VOTES, scope_id, old_votes, cast, options.replace or _answered_anew(old_votes, covered, known)
    )
    gone: Bools | bool = options.replace
    if options.derived:  # Its silence is derived too, and so is no coverage.
        covered, gone = Entries.none(), gone or _answered_anew(old_coverage, covered, None)
    elif len(covered):
        earlier = Entries.none() if options.replace else old_coverage
        covered = covered.with_values(
            staging.step(_spans, staging, options.vocabulary, known, covered, earlier)
        )
    return [
        (old_votes, vote_edit),
        (old_coverage, Edit.between(COVERAGE, scope_id, old_coverage, covered, gone)),
    ]


def _present(ids: Ints) -> Ints:
    return distinct(ids[ids != MISSING])


def _answered_anew(old: Entries, covered: Entries, known: Ints | None) -> Bools:
    """The old votes that new coverage speaks for."""
    looked_again = find_rows((old.source, old.actor), (covered.source, covered.actor)) >= 0
    return looked_again if known is None else looked_again & np.isin(old.target, known)


def _spans(
    conn: sa.Connection, staging: Staging, vocabulary: str, known: Ints | None, covered: Entries, old: Entries
) -> Ints:
    """The span of each coverage: the vocabulary as it stands, or the declared concepts and those of before."""
    if known is None:
        return np.full(len(covered), spans.of_vocabulary(conn, vocabulary, staged=staging.holds_catalog))
    values = np.full(len(covered), spans.save(conn, known))
    at = find_rows(covered.key, old.key)
    before = np.append(old.value, 0)[at]
    for span_id, concepts in spans.load(conn, distinct(before[at >= 0])).items():
        values[before == span_id] = spans.save(conn, np.concatenate([concepts, known]))
    return values


def _refuse_great_loss(names: Names, had: Ints, loses: Ints) -> None:
    for actor in np.flatnonzero(2 * loses > had)[:1]:
        listed = dict(zip(names.ids["actors"].tolist(), names.parcel.actors, strict=True))
        raise ConflictError(
            f"This would drop {loses[actor]:,} of the {had[actor]:,} votes of "
            f"{listed.get(actor) or names.caller.name!r}. If that is meant, add --force.",
            "needs-force",
        )
