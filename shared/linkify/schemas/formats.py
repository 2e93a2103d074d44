"""The file formats that a server imports and exports."""

from pydantic import Field

from linkify.schemas.base import Response


class FileFormat(Response):
    name: str = Field(description="What `format` takes.")
    title: str
    description: str
    reads: bool = Field(description="Whether a file in it can be imported.")
    writes: bool = Field(description="Whether a vocabulary can be exported in it.")
    options: list[str] = Field(
        description="The import options that only some formats take, and this one does."
    )
    ending: str = Field(description="Of an exported file, with the dot.")
    media_type: str
