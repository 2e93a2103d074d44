"""Word documents. Each is a page, with a section for each heading."""

import posixpath
from io import BytesIO
from urllib.parse import quote
from xml.etree.ElementTree import Element

from linkify.errors import InputError
from linkify.formats.archives import Allowance, unpacked
from linkify.formats.courses.course import Course, Part
from linkify.formats.courses.docx.body import Body
from linkify.formats.courses.docx.elements import attribute
from linkify.formats.courses.docx.styles import Lists, read_styles
from linkify.formats.courses.docx.unstyled import mark_headings
from linkify.formats.courses.exercises import mark_exercises
from linkify.formats.courses.headings import fill_page
from linkify.formats.courses.html_tree import parse_html
from linkify.formats.courses.titles import stored_title
from linkify.formats.files import Files, ending

_OLE = b"\xd0\xcf\x11\xe0"


def recognise(files: Files) -> list[str]:
    return [name for name in files.names if ending(name) == ".docx"]


def read(files: Files, names: list[str]) -> Course:
    course = Course()
    for name in names:
        page = _page(_package(files, name), name, course)
        if not (page.content.text or page.parts):
            raise InputError("the document has no text", files.place(name))
        course.parts.append(page)
    return course


def _package(files: Files, name: str) -> Files:
    data, source = files.read(name), files.place(name)
    if data.startswith(_OLE):
        cause = "the document is locked, or is in Word's older format; save it as .docx without a password"
        raise InputError(cause, source)
    file = BytesIO(data)
    return unpacked(file, source, files.allowance or Allowance(file))


def _page(package: Files, name: str, course: Course) -> Part:
    def member(path: str) -> Element:
        return package.xml(path) if path in package.names else Element("missing")

    # Word on the web writes document2.xml.
    main = next((one for one in ("word/document.xml", "word/document2.xml") if one in package.names), "")
    if (content := member(main).find("body")) is None:
        raise InputError("this is not a Word document: it has no word/document.xml", package.source)
    related = {
        posixpath.basename(one.get("Type", "")): posixpath.join("/word", one.get("Target", ""))[1:]
        for one in member(f"word/_rels/{posixpath.basename(main)}.rels")
    }
    styles, numbering, footnotes, endnotes = (
        member(related.get(kind, f"word/{kind}.xml"))
        for kind in ("styles", "numbering", "footnotes", "endnotes")
    )
    notes = {f"{note.tag} {attribute(note, 'id')}": note for note in (*footnotes, *endnotes)}
    body = Body(read_styles(styles), Lists(numbering), notes)
    html = body.html(content)
    if not body.has_headings and mark_headings(content):
        body = Body(body.styles, Lists(numbering), notes)
        html = body.html(content)
    course.left_out += body.left_out
    fallback = stored_title(member("docProps/core.xml").findtext("title") or "", name)
    if (root := parse_html(html).body) is not None:
        mark_exercises(root, course.left_out)
    return fill_page(Part("page", body.title, name, path=quote(name)), root or "", fallback_title=fallback)
