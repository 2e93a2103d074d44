"""QTI 1.2, 2 and 3: packages, and items and tests with no manifest."""

from linkify.formats.courses.course import Course, Tag, Tags
from linkify.formats.courses.ims.contents import read
from linkify.formats.courses.ims.package import Package, Resource, manifests, members, root_name
from linkify.formats.courses.ims.resources import QTI_ROOTS
from linkify.formats.courses.ims.standards_writer import refuse, with_standards
from linkify.formats.files import Files, ending

__all__ = ["read", "recognise", "write"]

_NO_BLOCK = (
    "QTI 1.2 has no place for tags that other systems read. Export the questions as a QTI 2 or 3 package "
    "and import that"
)
_NO_MANIFEST = (
    "tags go into a package's imsmanifest.xml, and these items have none. Export them as a package and "
    "import that"
)


def recognise(files: Files) -> list[str]:
    found = members(files.names, manifests(files, files.names))
    loose = [
        name
        for name in found.pop("", [])
        if (ending(name) in (".xml", ".qti") or name == files.source) and root_name(files, name) in QTI_ROOTS
    ]
    return [name for names in found.values() for name in names] + loose


def write(files: Files, names: list[str], tags: Tags) -> dict[str, bytes]:
    """Adds the tags of items and tests to their resources in the manifest."""
    changed, written = {}, set()
    found = members(names, manifests(files, names))
    for manifest in filter(None, found):
        package = Package(files, found[manifest], manifest, Course())
        wanted: dict[Resource, list[Tag]] = {}
        for resource in package.resources:
            is_qti_2_or_3 = resource.type.startswith("imsqti") and "v1p" not in resource.type
            if is_qti_2_or_3 and (name := package.find(resource.href, resource.base)):
                wanted[resource] = tags.by_place.get(name, [])
                written.add(name)
        if wanted:
            changed[manifest] = with_standards(package, wanted)
    if not changed:
        refuse(
            names,
            tags,
            files.source,
            _NO_BLOCK if manifests(files, names) or _is_old(files, names) else _NO_MANIFEST,
        )
        return {}
    own = set(names)
    if others := sum(
        bool(given) and place not in written and place.partition("#")[0] in own
        for place, given in tags.by_place.items()
    ):
        tags.notes.append(
            "Only the items and tests that a QTI 2 or 3 manifest lists can hold tags. "
            f"Parts that went without: {others:,}."
        )
    tags.notes.append(
        "The tags are standards in imsmanifest.xml. A receiver must know them by the same GUIDs."
    )
    return changed


def _is_old(files: Files, names: list[str]) -> bool:
    return root_name(files, names[0]) == "questestinterop"
