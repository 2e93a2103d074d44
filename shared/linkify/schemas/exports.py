"""A course's own file, given back with its tags."""

from pydantic import Field

from linkify.schemas.base import Request, Response, Slug, Title
from linkify.schemas.uploads import Encoding

SUMMARY_HEADER = "Linkify-Export"
"""Holds a `CourseExport` or a `CorrelationSummary` as JSON, since the body is the file."""


class CourseExportOptions(Request):
    vocabulary: Slug
    relation: Slug | None = Field(default=None, description="The default is every relation but `requires`.")
    collection: Slug | None = Field(
        default=None,
        description="The one that the file was imported into. The default is told from the content.",
    )
    encoding: Encoding | None = Field(default=None, description="As for the import.")
    format: Slug | None = Field(default=None, description="As for the import.")
    filename: Title | None = Field(default=None, description="The file's name, with its ending.")
    changes_only: bool = Field(
        default=False,
        description="Answer with a zip of only the changed and new members, without the archive's top folder.",
    )


class CourseExport(Response):
    """What was written into the copy."""

    format: str = Field(description="What the file turned out to be.")
    resources: int = Field(
        description="The questions, pages and other parts in the file, without untagged headings."
    )
    tagged: int = Field(
        description="Those of them that have accepted tags, and are in a format that holds tags."
    )
    tags: int = Field(description="The tags of those, with any that the file already had.")
    not_found: int = Field(description="The parts that this server does not have.")
    changed_files: int = Field(description="The files that were changed or added. With 0, the copy is exact.")
    notes: list[str]
