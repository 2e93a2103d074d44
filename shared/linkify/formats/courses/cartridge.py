"""Common Cartridge 1.0 to 1.3, Thin Common Cartridge, and other packages with an `imsmanifest.xml`."""

import re

from linkify.formats.courses.course import Tags
from linkify.formats.courses.ims.contents import read
from linkify.formats.courses.ims.package import manifests, members
from linkify.formats.courses.ims.standards_writer import refuse
from linkify.formats.files import Files

__all__ = ["read", "recognise", "write"]

_SCHEMA = re.compile(r"schema>[^<]{0,100}Common Cartridge", re.IGNORECASE)


def recognise(files: Files) -> list[str]:
    """Every package that is not one of QTI alone."""
    found = members(files.names, manifests(files, files.names))
    heads = {manifest: files.head(manifest) for manifest in found if manifest}
    own = [manifest for manifest, head in heads.items() if _SCHEMA.search(head) or "imsqti" not in head]
    return [name for manifest in own for name in found[manifest]]


def write(files: Files, names: list[str], tags: Tags) -> dict[str, bytes]:
    cause = (
        "tags are not written into a cartridge, since Canvas ignores standards in one. In Canvas, import the "
        "vocabulary as outcomes (`linkify export concepts --format canvas`) and align them to question "
        "banks and assignments"
    )
    refuse(names, tags, files.source, cause)
    return {}
