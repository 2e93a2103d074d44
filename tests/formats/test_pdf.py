import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.courses.pdf.extraction import Line as ReadLine
from linkify.formats.courses.pdf.extraction import Page
from linkify.formats.courses.pdf.prose import clean
from testkit.pdfs import IMAGE, Bookmark, Line, pdf, textbook
from tests.formats.documents import course, tree, urls, zipped


def page(*texts):
    return [Line(text, 600 - 12 * row) for row, text in enumerate(texts)]


def document(data):
    (part,) = course("book.pdf", data).parts
    return part


def test_sections_are_cut_at_their_bookmarks_within_pages():
    pages = [page("Before.", "1 Sums", "Add up.", "Carry."), page("Check.", "Take away.")]
    marks = [Bookmark("Numbers", None, parts=[Bookmark("Sums", 0), Bookmark("Differences", 1, 595)])]
    book = document(pdf(pages, marks, "Arithmetic"))
    assert (book.title, book.content.text, book.details) == ("Arithmetic", "Before.", {"pages": 2})
    assert tree(book) == [("Numbers", "", [("Sums", "Add up. Carry. Check."), ("Differences", "Take away.")])]


def test_bookmarks_out_of_order_give_each_line_once():
    book = document(pdf([page("One."), page("Two.")], [Bookmark("B", 1), Bookmark("A", 0)]))
    assert tree(book) == [("B", "Two."), ("A", "One.")]


def test_a_loop_of_bookmarks_ends():
    data = pdf([page("One."), page("Two.")], [Bookmark("A", 0), Bookmark("B", 1)])
    looped = re.sub(rb"(<feff0042>)/Parent 3 0 R", rb"\1/Next  12 0 R", data)
    assert looped != data
    assert tree(document(looped)) == [("A", "One."), ("B", "Two.")]


def test_headings_give_the_sections_that_bookmarks_would():
    marked, unmarked = (document(textbook(24, bookmarks)) for bookmarks in (True, False))
    assert tree(marked) == tree(unmarked)
    assert [len(chapter.parts) for chapter in marked.parts] == [10, 2]


def test_headers_and_page_numbers_are_removed_and_nothing_else():
    for section in document(textbook(10)).parts[0].parts:
        assert re.fullmatch(r"[a-z.\s]+", section.content.text)
        assert len(section.content.text.split()) == 2 * 40 * 14


def test_numbered_questions_and_their_marks_are_no_page_numbers():
    lines = ["Add ........ 2", "Halve ........ 3", "Double ........ 4"]
    pages = [[Line(f"Question {at}", 740, bold=True), *page(*lines)] for at in (1, 2, 3)]
    assert [(title, text.split()) for title, text in tree(document(pdf(pages)))] == [
        (f"Page {at}", f"Question {at} {' '.join(lines)}".split()) for at in (1, 2, 3)
    ]


def test_a_table_of_contents_is_left_out():
    contents = page("Contents", "A . . . . . . 2", "B . . . . . . 2", "C . . . . . . 2")
    book = document(pdf([contents, page("Text.")], [Bookmark("Contents", 0), Bookmark("A", 1)]))
    assert (book.content.text, tree(book)) == ("", [("A", "Text.")])


def test_hyphens_that_only_end_a_line_are_removed():
    lines = page(
        "A well-read pupil finds the denomi-",
        "nator, as is right for well-",
        "read and non-",
        "Euclidean minds.",
    )
    text = "A well-read pupil finds the denominator, as is right for well-read and non-Euclidean minds."
    assert document(pdf([lines])).content.text == text


def test_ligatures_and_loose_accents_are_mended():
    read = Page([ReadLine("e\ufb03cient \x1cnal caf´e", 0, 0, 10, False)], 792, False)
    clean(read)
    assert read.lines[0].text == "efficient final café"


def test_text_stays_text():
    assert document(pdf([page("<b> & $5 or $6")])).content.markup == "<p>&lt;b&gt; &amp; $5 or $6</p>"


def test_a_section_opens_at_its_page():
    url = "https://example.org/book.pdf"
    data = pdf([page("One."), page("Two.")])
    assert urls("book.pdf", data, url, "section") == [f"{url}#page=1", f"{url}#page=2"]


def test_a_scan_says_so():
    with pytest.raises(InputError, match=r"scan.pdf: this PDF has no text.*OCR"):
        course("scan.pdf", pdf([IMAGE, IMAGE]))
    files = {"mixed.pdf": pdf([page("Text."), IMAGE, IMAGE, [], IMAGE]), "scan.pdf": pdf([IMAGE])}
    read = course("both.zip", zipped(files))
    assert read.left_out == {"scanned pages": 3}
    assert "mixed.pdf, pages 2-3, 5 are pictures" in read.notes[0]
    assert "scan.pdf: this PDF has no text" in read.notes[1]
    assert [cause.partition(":")[0] for cause in read.unread] == ["scan.pdf"]


def test_broken_and_locked_files_are_refused():
    data = pdf([page("Text.")])
    with pytest.raises(InputError, match="broken or cut off"):
        document(data[:200])
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>/Root" % (b"o" * 32, b"u" * 32)
    with pytest.raises(InputError, match="locked"):
        document(data.replace(b"/Root", lock))


def test_too_many_pages_or_too_much_text_is_refused(monkeypatch):
    with pytest.raises(LimitError, match="more than 50,000 pages"):
        document(pdf([[]]).replace(b"/Count 1/", b"/Count 50001/"))
    book = textbook(10)
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", len(book))
    with pytest.raises(LimitError, match="too much memory"):
        document(book)


def test_threads_may_read_at_once():
    with ThreadPoolExecutor(3) as pool:
        first, *others = map(tree, pool.map(document, [textbook(20)] * 3))
    assert others == [first, first]
