"""Standards read and written through the registry, as an import and an export do."""

import io

from linkify.formats.registry import formats, read_file
from linkify.formats.source import Source
from linkify.schemas.uploads import ImportOptions


def read_framework(file, name, vocabulary):
    """None if no format of a framework's table recognises the file."""
    if not any(formats()[one].recognise(Source(file, name)) for one in ("moodle", "canvas", "opensalt")):
        return None
    return read_file(file, ImportOptions(filename=name, vocabulary=vocabulary))


def read_skos(data, name, vocabulary, syntax):
    format = "skos" if syntax == "turtle" else "skos-xml"
    return read_file(io.BytesIO(data), ImportOptions(filename=name, vocabulary=vocabulary, format=format))
