"""Reading one document, or a zip of several, as an import does."""

import io
import zipfile

from linkify.formats.courses.reading import read_catalog, read_course
from linkify.formats.source import Source
from linkify.schemas.uploads import ImportOptions


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def course(name, data):
    return read_course(Source(io.BytesIO(data), name), ImportOptions()).course


def urls(name, data, base_url, kind):
    catalog = read_catalog(Source(io.BytesIO(data), name), ImportOptions(base_url=base_url))
    return [row.url for row in catalog.resources if row.kind == kind]


def tree(part):
    """Each part's title and text, and its own parts if it has any."""
    return [(one.title, one.content.text, *([tree(one)] if one.parts else [])) for one in part.parts]
