import io
import shutil
from pathlib import Path
from zipfile import ZIP_BZIP2, ZipFile

import pytest

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.folders import pack_folder
from linkify.formats.openstax import is_book, read_book
from linkify.formats.registry import read_file
from linkify.schemas.uploads import ImportOptions
from tests.formats.openstax_books import book, exercise, module, read, zipped

BOOK = book({"m1": module("Adding", exercise("a", "1+1"))})
MODULE = "modules/m1/index.cnxml"


def index(*hrefs):
    return {
        "META-INF/books.xml": "<container>" + "".join(f'<book href="{h}"/>' for h in hrefs) + "</container>"
    }


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")
    return folder


def test_a_download_with_a_top_folder_and_litter_reads_the_same():
    files = {f"sums-main/{name}": xml for name, xml in BOOK.items()}
    files |= {f"__MACOSX/{name}": "\0" for name in files} | {"sums-main/media/a.png": "\0" * 2**25}
    assert is_book(list(files))
    assert read(files) == read(BOOK)
    assert read({name.replace("/", "\\"): xml for name, xml in BOOK.items()}) == read(BOOK)
    assert not is_book(["xl/workbook.xml", "__MACOSX/collections/._a.collection.xml"])


def test_the_older_flat_layout_reads_the_same():
    flat = {"collection.xml": BOOK["collections/sums.collection.xml"], "m1/index.cnxml": BOOK[MODULE]}
    assert read(flat) == read(BOOK)


def test_one_of_several_books_must_be_chosen():
    both = BOOK | book({"m2": module("More")}, slug="more")
    with pytest.raises(InputError, match="several books; choose one of: more, sums"):
        read(both)
    with pytest.raises(InputError, match="no book 'less'"):
        read(both, book="less")
    assert read(both, book="more").work == "book:more"
    listed = index("../collections/absent.collection.xml", "../collections/sums.collection.xml")
    assert read(both | listed).work == "book:sums"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.xml": "<a/>"}, "not an OpenStax book"),
        (BOOK | {MODULE: BOOK[MODULE][:-30]}, "m1/index.cnxml, line 1: the XML is broken or cut off"),
        (BOOK | {MODULE: '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>'}, "entity 'e'"),
        (BOOK | {MODULE: "<html/>"}, "not a CNXML module"),
        (BOOK | {MODULE: module("A", "<para>" * 200 + "</para>" * 200)}, "nested over"),
        (BOOK | {"../evil.txt": ""}, "outside the zip"),
        (BOOK | {"/evil.txt": ""}, "outside the zip"),
        (BOOK | index("../../other.collection.xml"), "outside the book"),
        (BOOK | index("file:///other.collection.xml"), "outside the book"),
        (book({}, ["../m1"]), "not a module's id"),
        (book({}, ["m9"]), "m9/index.cnxml, which is missing"),
        (book({}), "lists no modules"),
        (BOOK | {MODULE: " " * 2**25}, "unpacks to more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_book_is_refused_with_its_cause(files, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(files)
    assert str(refusal.value).startswith("book.zip")


def test_nesting_up_to_the_limit_is_read():
    deep = "<m:math>" + "<m:msqrt>" * 90 + "<m:mi>x</m:mi>" + "</m:msqrt>" * 90 + "</m:math>"
    assert read(book({"m1": module("A", exercise("a", deep))})).resources[-1].text.count("sqrt") == 90


def test_a_zip_that_is_cut_lies_about_sizes_or_cannot_be_bounded_is_refused():
    whole = zipped(BOOK).getvalue()
    size = len(BOOK[MODULE]).to_bytes(4, "little")
    for data in (whole[:-40], whole.replace(size, (9).to_bytes(4, "little"))):
        with pytest.raises(InputError, match="zip is broken"):
            read_book(io.BytesIO(data), "book.zip")
    with pytest.raises(InputError, match="deflate"):
        read_book(zipped(BOOK, ZIP_BZIP2), "book.zip")


def test_an_instruction_cannot_be_copied_without_end(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100_000)
    many = f"<para>{'word ' * 2000}</para>" + "".join(exercise(f"e{at}", "1") for at in range(20))
    with pytest.raises(LimitError, match="text comes to more than"):
        read(book({"m1": module("A", f'<section class="practice">{many}</section>')}))


def test_a_prefix_must_suit_a_vocabulary():
    assert [row.name for row in read(BOOK, prefix="a").vocabularies] == [
        "a-sections",
        "a-objectives",
        "a-glossary",
    ]
    assert read(book({"m1": module("A")}, slug="física")).work == "book:fisica"
    with pytest.raises(InputError, match="cannot begin a vocabulary's name"):
        read(BOOK, prefix="a/b")


@pytest.mark.parametrize("below", ["", "sums-main"])
def test_a_folder_is_packed_without_its_media(tmp_path, below):
    write(tmp_path / below, BOOK | {"media/a.xml": "x", "README.md": "x"})
    pack_folder(tmp_path, out := io.BytesIO())
    assert len(ZipFile(out).namelist()) == len(BOOK)
    assert read_book(out, "book.zip") == read(BOOK)


@pytest.mark.parametrize("linked", [MODULE, "modules/m1", "collections"])
def test_no_link_may_lead_out_of_the_folder(tmp_path, linked):
    folder = write(tmp_path / "book", BOOK)
    (folder / linked).rename(tmp_path / "outside")
    (folder / linked).symlink_to(tmp_path / "outside")
    with pytest.raises(InputError, match="leads outside the folder"):
        pack_folder(folder, io.BytesIO())


def test_a_book_may_come_as_a_tar_archive(tmp_path):
    packed = shutil.make_archive(tmp_path / "packed", "gztar", write(tmp_path / "book", BOOK))
    with Path(packed).open("rb") as file:
        assert read_file(file, ImportOptions(filename="book.zip")).resources == read(BOOK).resources
