"""Files, folders and archives on their way to the readers of courses."""

import io
import subprocess
import sys

import pytest

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.courses.reading import read_course
from linkify.formats.folders import pack_folder
from linkify.formats.registry import read_file
from linkify.formats.source import Source
from linkify.schemas.uploads import ImportOptions
from linkify.text import decode
from tests.formats.course_archives import edx_course, inside, lesson, tarred, written, zipped

MIXED = {
    "Week 10/sums.md": lesson("Sums"),
    "week 2/b10.md": lesson("Tens"),
    "week 2/b9.html": b"<html><h1>Nines</h1><p>Nine and nine.</p></html>",
    "week 2/index.md": lesson("Start"),
    "week 2/déjà/vu.md": lesson("Again"),
    "week 2/figure.png": b"\x89PNG",
    "week 2/talk.pptx": b"PK",
    "node_modules/tool/README.md": lesson("A tool"),
    ".git/notes.md": lesson("Hidden"),
}
OUTLINE = [("week 2", ["Start", "Nines", "Tens", ("déjà", ["Again"])]), ("Week 10", ["Sums"])]
BROKEN_NOTEBOOK = b'{"nbformat": 4, "cells": ['


def course(data, name="course.zip", **options):
    return read_course(Source(io.BytesIO(data), name), ImportOptions(**options)).course


def outline(parts):
    return [(part.title, outline(part.parts)) if part.kind == "module" else part.title for part in parts]


def packed(folder):
    pack_folder(folder, out := io.BytesIO())
    return out.getvalue()


def without_utf8_flags(members):
    stand_ins = {name.replace("é", "<>").replace("à", "[]"): data for name, data in members.items()}
    return zipped(stand_ins).replace(b"d<>j[]", "déjà".encode())


@pytest.mark.parametrize(
    "pack",
    [
        zipped,
        tarred,
        without_utf8_flags,
        lambda members: tarred(inside("./", members), "w"),
        lambda members: zipped(inside("maths/", members) | {"__MACOSX/maths/._a.md": b"\0"}),
        lambda members: zipped({name.replace("/", "\\"): data for name, data in members.items()}),
        lambda members: zipped({name.replace("é", "e\u0301"): data for name, data in members.items()}),
    ],
)
def test_however_a_folder_is_packed_it_gives_the_same_course(pack, tmp_path):
    found, of_folder = course(pack(MIXED)), course(packed(written(tmp_path, MIXED)))
    assert outline(found.parts) == outline(of_folder.parts) == OUTLINE
    assert [part.place for part in found.walk()] == [part.place for part in of_folder.walk()]
    assert found.left_out == of_folder.left_out == {"images": 1, "slide decks (save them as PDF)": 1}


def test_packages_and_archives_in_a_folder_are_modules():
    members = inside("a/", edx_course("Algebra")) | inside("b/", edx_course("Biology"))
    members |= {"c.tar.gz": tarred(edx_course("Chemistry")), "d.md": lesson("Notes")}
    found = course(zipped(members | {"data.zip": zipped({"a.dat": b"1"})}))
    assert [part.title for part in found.parts] == ["Algebra", "Biology", "Chemistry", "Notes"]
    assert "Help" not in [part.title for part in found.walk()]
    assert len({part.place for part in found.walk()}) == len(list(found.walk()))
    assert found.left_out["archives without a course"] == 1
    only_inner = read_file(io.BytesIO(zipped({"c.tgz": members["c.tar.gz"]})), ImportOptions())
    assert only_inner.course.title == "Chemistry"


def test_a_format_picks_its_files_from_a_folder():
    assert outline(course(zipped(MIXED), format="html").parts) == [("week 2", ["Nines"])]
    with pytest.raises(InputError, match=r"nothing in the format notebook \(\.md files: 4"):
        course(zipped(MIXED), format="notebook")


def test_an_unreadable_document_is_named_and_is_an_error_only_when_alone():
    found = course(zipped({"a.md": lesson("Sums"), "b.ipynb": BROKEN_NOTEBOOK}))
    assert outline(found.parts) == ["Sums"]
    assert [note.split(": ")[1].split(",")[0] for note in found.notes] == ["b.ipynb"]
    with pytest.raises(InputError, match=r"^course\.zip: b\.ipynb"):
        course(zipped({"b.ipynb": BROKEN_NOTEBOOK}))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: zipped({"../a.md": b"x"}), "leads outside the zip"),
        (lambda: tarred({"/a.md": b"x"}), "leads outside the archive"),
        (lambda: tarred({}, links=[("a.md", "../b.md")]), "a.md is a link"),
        (lambda: tarred(MIXED)[:-30], "broken, cut off"),
        (lambda: tarred({"a.md": lesson("A"), "b.md": b"b" * 5000}, "w")[:3000], "broken, cut off"),
        (lambda: tarred({"a.md": lesson("A"), "b.md": lesson("B")}, "w")[:1024], "its end is missing"),
        (lambda: zipped({"a.md": lesson("A"), "b.md": b" " * 2**25}), "unpacks to more than"),
        (lambda: tarred({"a.md": lesson("A"), "b.bin": b" " * 2**25}), "unpacks to more than"),
        (lambda: zipped(dict.fromkeys(["a.tgz", "b.tgz", "c.tgz"], tarred({"x": b" " * 2**23}))), "unpacks"),
        (lambda: zipped({"a/" * 50 + "a.md": b"x"}), "nested over 40"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        course(make())


def test_media_counts_for_no_limit_but_that_of_members(monkeypatch):
    members = {"a.md": lesson("Sums"), "film.mp4": bytes(2**25)}
    assert outline(course(zipped(members)).parts) == ["Sums"]
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 1)
    with pytest.raises(LimitError, match="may hold 1 files"):
        course(zipped(members))


def test_a_folder_sends_only_what_may_be_read(tmp_path):
    folder = written(tmp_path / "course", {"one/a.md": lesson("Sums"), "marks.csv": b"x", "film.mp4": b"x"})
    files = Source(io.BytesIO(packed(folder)), "course").files
    assert {name for name in files.names if files.read(name)} == {"one/a.md"}
    (folder / "b.md").symlink_to(written(tmp_path, {"private.md": b"x"}) / "private.md")
    with pytest.raises(InputError, match=r"b\.md is a link that leads outside the folder"):
        packed(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["Café", "£5 and €6", "What is ½ of 4?", "Não há ação", "plain " * 50_000 + "it’s"], ids=len
)
def test_text_is_read_and_can_be_written_back(text, encoding):
    found, name = decode(text.encode(encoding), "a")
    assert (found, found.encode(name)) == (text, text.encode(encoding))


@pytest.mark.parametrize(
    "text", ["", "a", "3 × 4 ÷ 2", "a\x0b\x0c\x1a", "\x1b[0m é \0", "<meta charset=latin1>é"]
)
def test_valid_utf8_is_never_read_as_anything_else(text):
    assert decode(text.encode(), "a") == (text, "utf-8")


def test_another_encoding_is_named_and_can_be_overridden():
    data = "# Größe der Fläche\n\nDie Fläche ist größer.".encode("cp1252")
    found = course(data, "a.md")
    assert (found.parts[0].title, found.notes[0][:21]) == ("Größe der Fläche", "Read as cp1252: a.md.")
    assert course(data, "a.md", encoding="cp1251").parts[0].title == "GrцЯe der Flдche"
    with pytest.raises(InputError, match=r"a\.md, line 1: this is not utf-8"):
        course(data, "a.md", encoding="utf-8")
    with pytest.raises(ValueError, match="no encoding is named 'zip'"):
        ImportOptions(encoding="zip")


def test_a_table_loads_no_reader_of_courses():
    code = """import io, sys
from linkify.formats.registry import read_file
from linkify.schemas.uploads import ImportOptions
read_file(io.BytesIO(b"key,label\\na,A\\n"), ImportOptions(filename="a.csv"))
print(*{"selectolax", "markdown_it", "pypdfium2", "mammoth", "chardet"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
