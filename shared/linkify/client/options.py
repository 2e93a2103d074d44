"""The keyword arguments that several of the client's methods share."""

from typing import TypedDict

from linkify.schemas.related import Direction


class SimilarFilters(TypedDict, total=False):
    relation: str | list[str] | None
    vocabulary: str | None
    kind: str | list[str] | None
    collection: str | list[str] | None
    min_score: float | None


class RelatedFilters(SimilarFilters, total=False):
    direction: Direction
    descendants: bool
    same_as: bool
    trust: str | list[str] | None


class FileSettings(TypedDict, total=False):
    relation: str | None
    base_url: str | None
    one_of: bool
    encoding: str | None
    dry_run: bool
    force: bool


class ImportSettings(FileSettings, total=False):
    format: str | None
    collection: str | None
    actor: str | None
    without_placement: bool
    overwrite_edits: bool
    book: str | None
    control: str | None
    subtree: str | None
    grade: str | None
    leaves: bool


class CourseSettings(TypedDict, total=False):
    relation: str | None
    collection: str | None
    format: str | None
    encoding: str | None


class UploadSettings(FileSettings, total=False):
    create: bool
    skip_unknown: bool
    replace: bool
    derived: bool
