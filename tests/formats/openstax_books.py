"""Tiny OpenStax books."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

from linkify.formats.folders import pack_folder
from linkify.formats.openstax import read_book

SPACES = 'xmlns:md="http://cnx.rice.edu/mdml" xmlns:m="http://www.w3.org/1998/Math/MathML"'


def module(title, content="", *, kind="", objectives=(), glossary=(), uuid=None):
    items = "".join(f"<item>{objective}</item>" for objective in objectives)
    terms = "".join(f"<definition><term>{t}</term><meaning>{m}</meaning></definition>" for t, m in glossary)
    return (
        f'<document xmlns="http://cnx.rice.edu/cnxml" {SPACES} class="{kind}"><title>{title}</title>'
        f"<metadata><md:uuid>{uuid or ''}</md:uuid><md:abstract><list>{items}</list></md:abstract></metadata>"
        f"<content>{content}</content><glossary>{terms}</glossary></document>"
    )


def exercise(id, problem, solution="secret"):
    return (
        f'<exercise id="{id}"><problem><para>{problem}</para></problem>'
        f"<solution><para>{solution}</para></solution></exercise>"
    )


def contents(entries):
    listed = "".join(
        f'<module document="{entry}"/>'
        if isinstance(entry, str)
        else f"<subcollection><md:title>{entry[0]}</md:title>{contents(entry[1])}</subcollection>"
        for entry in entries
    )
    return f"<content>{listed}</content>"


def book(modules, outline=None, slug="sums", language=""):
    """An entry of the outline is a module's id, or a title and more entries."""
    collection = (
        f'<collection xmlns="http://cnx.rice.edu/collxml" {SPACES}>'
        f"<metadata><md:title>Sums</md:title><md:slug>{slug}</md:slug>"
        f"<md:language>{language}</md:language></metadata>"
        f"{contents(outline or [('Counting', list(modules))])}</collection>"
    )
    files = {f"modules/{id}/index.cnxml": xml for id, xml in modules.items()}
    return files | {f"collections/{slug}.collection.xml": collection}


def zipped(files, compression=ZIP_DEFLATED):
    out = io.BytesIO()
    with ZipFile(out, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out


def read(files, **options):
    return read_book(zipped(files), "book.zip", **options)


def read_real(data, folder):
    packed = io.BytesIO()
    pack_folder(data / "books" / folder, packed)
    return read_book(packed, folder)


def resources(catalog):
    return {row.key: row for row in catalog.resources}


def targets(catalog, source, relation):
    links = (link for link in catalog.links if (link.source, link.relation) == (source, relation))
    return [link.target.removeprefix("/concepts/sums-") for link in links]
