"""The kinds of job that the API runs itself, because they work on the database. Workers run all others."""

import io
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO, cast

import sqlalchemy as sa
from pydantic import BaseModel

from linkify.formats import registry
from linkify.schemas.base import ActorName, Key, Request, Slug
from linkify.schemas.consensus import CONSENSUS
from linkify.schemas.scopes import TABLE_MEDIA_TYPES, TableFormat
from linkify.schemas.uploads import Receipt
from linkify_api.caller import Caller
from linkify_api.collections.linking import after_import
from linkify_api.exports import resources, vocabularies
from linkify_api.imports.service import import_catalog, import_file
from linkify_api.jobs import files, leases
from linkify_api.jobs.import_files import ImportParameters, stored_catalog
from linkify_api.ledger.staging import Staging, Stagings
from linkify_api.scopes import tensors


@dataclass(frozen=True)
class Attempt:
    """One run of a job, under a lease."""

    stagings: Stagings
    creator: Caller
    job_id: int
    token: str
    file: str | None
    link_after_import: float

    def say(self, progress: str) -> None:
        self.stagings.db.write_now(leases.renew, self.job_id, self.token, progress)

    def succeed(self, conn: sa.Connection, result: BaseModel, file: str | None = None) -> None:
        leases.succeed(conn, self.job_id, self.token, result.model_dump(mode="json"), file)


@dataclass(frozen=True)
class Kind:
    parameters: type[BaseModel]
    run: Callable[[Attempt, Any], None]
    """It ends with `Attempt.succeed`, or raises."""
    reads_only: bool


class TagsExport(Request):
    scope: Key
    actor: ActorName = CONSENSUS
    format: TableFormat = "csv"
    matrix: bool = False
    labels: bool = False
    collection: Slug | None = None


class VocabularyExport(Request):
    vocabulary: Slug
    format: Slug = "csv"


class ResourcesExport(Request):
    collection: Slug
    format: TableFormat = "csv"


class Exported(BaseModel):
    media_type: str
    bytes: int


def _import(attempt: Attempt, options: ImportParameters) -> None:
    db = attempt.stagings.db
    assert attempt.file

    def work(staging: Staging, file: BinaryIO) -> Receipt:
        # The job is done in the transaction that shows the import, so it is never applied twice or after a cancel.
        staging.before_step = lambda conn: leases.check(conn, attempt.job_id, attempt.token)
        staging.on_receipt = attempt.succeed
        file.seek(0)
        if options.is_read:
            return import_catalog(staging, attempt.creator, stored_catalog(file, options), options)
        return import_file(staging, attempt.creator, file, options)

    with tempfile.TemporaryFile() as file:
        file.writelines(files.chunks(db, attempt.file))
        attempt.say("Trying it out" if options.dry_run else "Storing")
        receipt = attempt.stagings.run_now(work, cast(BinaryIO, file))
    if receipt.dry_run:
        db.write_now(attempt.succeed, receipt)
    after_import(db, attempt.creator, receipt, attempt.link_after_import)
    files.delete(db, attempt.file)


def _export_tags(attempt: Attempt, wanted: TagsExport) -> None:
    db = attempt.stagings.db
    data = db.read_now(
        tensors.tags_table,
        wanted.scope,
        wanted.actor,
        wanted.format,
        wanted.matrix,
        wanted.collection,
        attempt.creator.origin,
        wanted.labels,
    )
    _deliver(attempt, data, TABLE_MEDIA_TYPES[wanted.format])


def _export_vocabulary(attempt: Attempt, wanted: VocabularyExport) -> None:
    data = attempt.stagings.db.read_now(
        vocabularies.written, attempt.creator, wanted.vocabulary, wanted.format
    )
    _deliver(attempt, data, registry.writer(wanted.format).media_type)


def _export_resources(attempt: Attempt, wanted: ResourcesExport) -> None:
    data = attempt.stagings.db.read_now(resources.written, attempt.creator, wanted.collection, wanted.format)
    _deliver(attempt, data, TABLE_MEDIA_TYPES[wanted.format])


def _deliver(attempt: Attempt, data: bytes, media_type: str) -> None:
    db = attempt.stagings.db
    name = files.store(db, io.BytesIO(data))
    db.write_now(attempt.succeed, Exported(media_type=media_type, bytes=len(data)), name)


KINDS = {
    "import": Kind(ImportParameters, _import, reads_only=False),
    "export-resources": Kind(ResourcesExport, _export_resources, reads_only=True),
    "export-tags": Kind(TagsExport, _export_tags, reads_only=True),
    "export-vocabulary": Kind(VocabularyExport, _export_vocabulary, reads_only=True),
}
