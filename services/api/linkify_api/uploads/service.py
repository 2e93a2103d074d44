"""An upload of votes and coverage, from the file to the commit that makes it visible."""

import io
from functools import partial
from typing import BinaryIO

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct, find_rows
from linkify.columnar.packing import is_packed
from linkify.schemas.uploads import Counts, Receipt, UploadOptions
from linkify.schemas.vocabularies import NewVocabulary
from linkify.text import assuming
from linkify.votes.ballots import Ballots
from linkify.votes_file import read_votes
from linkify_api.caller import Caller
from linkify_api.db.bulk import chunks
from linkify_api.ledger import reasons, spans
from linkify_api.ledger.catalog_log import CatalogLog, images
from linkify_api.ledger.edits import Edit
from linkify_api.ledger.staging import Staging
from linkify_api.ledger.statements import Statement
from linkify_api.ledger.tables import TABLES, VOTES, Entries
from linkify_api.nodes import labels, suggestions
from linkify_api.problems import ConflictError
from linkify_api.uploads import creating
from linkify_api.uploads.chunks import ChunkedBallots
from linkify_api.uploads.names import MISSING, Names


def upload_file(staging: Staging, caller: Caller, file: BinaryIO, options: UploadOptions) -> Receipt:
    file.seek(0)
    if not is_packed(file.read(9)):
        file.seek(0)
        known = partial(staging.db.read_now, labels.all_names, options.vocabulary)
        with assuming(options.encoding):
            file = io.BytesIO(read_votes(file, options.filename or "upload", known=known).to_bytes())
    ballots = ChunkedBallots.open(file)
    names = Names(staging, caller, ballots, options)
    names.check()
    names.respell_actors()
    new = NewVocabulary(
        name=options.vocabulary, one_of=options.one_of or ballots.one_of, relation=options.relation or "about"
    )
    vocabulary, is_new = creating.vocabulary(staging, caller, new, create=options.create)
    if is_new:
        names.made["vocabularies"] = Counts(added=1)
    scope_id = creating.scope(staging, options.relation or vocabulary["relation"], options.vocabulary)
    names.resolve()

    actors = _present(names.ids["actors"]) if ballots.actors else np.array([caller.id])
    staging.claim({(scope_id, int(actor)) for actor in actors})
    counts = {"votes": Counts(), "coverage": Counts()}
    had, loses = np.zeros((2, actors.max(initial=0) + 1), np.int64)
    for sources, some in ballots.partitions(names.ids["resources"]):
        for old, edit in _edits(names, scope_id, actors, sources, some):
            staging.stage(edit)
            counts[edit.ledger.table.name] += edit.counts()
            if edit.ledger is VOTES:
                had += np.bincount(old.actor, minlength=len(had))
                loses += np.bincount(edit.dropped.actor, minlength=len(had))
    if options.replace and not options.force:
        _refuse_great_loss(names, had, loses)
    receipt = Receipt(counts=counts | names.made, skipped=names.skipped, notes=ballots.notes + names.notes)
    named = options.model_copy(update={"filename": options.filename or ballots.source})
    log = CatalogLog()
    if options.create and ballots.known is not None:  # Known concepts count as named, even without votes.
        log.named["nodes"] = _present(names.ids["concepts"]).tolist()

    def conclude(conn: sa.Connection) -> dict[str, int]:
        if names.suggested:
            before = images(conn, names.suggested)
            suggestions.replace(conn, caller, names.suggested)
            log.compare(before, images(conn, names.suggested), {})
        return creating.versions(conn, [scope_id])

    return creating.finish(staging, caller, receipt, conclude, named, log)


def _edits(
    names: Names, scope_id: int, actors: Ints, partition: range, ballots: Ballots
) -> list[tuple[Entries, Edit]]:
    """For the votes and for the coverage: what is stored in this partition, and what changes."""
    staging, options = names.staging, names.options
    votes, looked = ballots.resolved(names.ids["actors"], names.ids["resources"], names.ids["concepts"])
    cast = Entries.of_votes(
        votes.resource, votes.concept, votes.actor, votes.yes, votes.score, options.derived
    )
    if len(ballots.reasons):
        cast = _with_reasons(names, cast, ballots)
    covered = Entries.of(looked.resource, 0, looked.actor, 0)
    known = None if ballots.known is None else _present(names.ids["concepts"][ballots.known])
    sources = partition if options.replace else distinct(np.concatenate([cast.source, covered.source]))
    old_votes, old_coverage = (
        staging.db.read_now(ledger.read_of, scope_id, actors, sources) for ledger in TABLES
    )
    if known is None and len(covered) and not options.derived:
        span = staging.step(spans.of_vocabulary, options.vocabulary, staged=staging.holds_catalog)
        covered = covered.with_values(np.full(len(covered), span))
    replaces = partition if options.replace else range(0)
    statement = Statement(actors, cast, covered, known=known, replaces=replaces, derived=options.derived)
    if len(cast) or len(covered) or options.replace:
        staging.record(scope_id, statement)
    edits = statement.edits(staging.step, scope_id, old_votes, old_coverage)
    return list(zip((old_votes, old_coverage), edits, strict=True))


def _with_reasons(names: Names, cast: Entries, ballots: Ballots) -> Entries:
    given = ballots.reasons.resolved(names.ids["actors"], names.ids["resources"], names.ids["concepts"])
    ids = np.zeros(len(given) + 1, np.int64)  # The votes without a reason find the 0 at the end.
    for part in chunks(len(given), 2_000):
        ids[:-1][part] = names.staging.step(reasons.save, given.text[part].tolist())
    return cast.with_reasons(ids[find_rows(cast.key, (given.resource, given.concept, given.actor))])


def _present(ids: Ints) -> Ints:
    return distinct(ids[ids != MISSING])


def _refuse_great_loss(names: Names, had: Ints, loses: Ints) -> None:
    for actor in np.flatnonzero(2 * loses > had)[:1]:
        listed = dict(zip(names.ids["actors"].tolist(), names.ballots.actors, strict=True))
        raise ConflictError(
            f"This would drop {loses[actor]:,} of the {had[actor]:,} votes of "
            f"{listed.get(actor) or names.caller.name!r}. If that is meant, add --force.",
            "needs-force",
        )
