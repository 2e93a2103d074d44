import pytest

from linkify.errors import InputError, LimitError
from tests.formats.documents import course, tree, zipped

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)
STYLES = """
<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
<w:style w:styleId="Thema"><w:name w:val="Thema"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>
<w:style w:styleId="Rot"><w:name w:val="Rot"/><w:basedOn w:val="Thema"/></w:style>
<w:style w:styleId="Loop"><w:name w:val="Loop"/><w:basedOn w:val="Loop"/></w:style>
<w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>
<w:style w:styleId="V1"><w:name w:val="toc 1"/></w:style>"""
NUMBERING = """<w:abstractNum w:abstractNumId="0">
<w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/></w:lvl><w:lvl w:ilvl="1"><w:numFmt w:val="bullet"/></w:lvl>
</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"""


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(inner, style="", properties=""):
    inner = inner if inner.startswith("<") else run(inner)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{inner}</w:p>'


def read(*blocks, prolog=""):
    members = {
        "[Content_Types].xml": "<Types/>",
        "word/document.xml": f"{prolog}<w:document {NAMESPACES}><w:body>{''.join(blocks)}</w:body></w:document>",
        "word/styles.xml": f"<w:styles {NAMESPACES}>{STYLES}</w:styles>",
        "word/numbering.xml": f"<w:numbering {NAMESPACES}>{NUMBERING}</w:numbering>",
    }
    return course("notes.docx", zipped(members)).parts[0]


def test_headings_are_known_by_their_outline_level():
    page = read(
        paragraph("Maths &amp; more", "Titel"),
        paragraph("Brüche", "berschrift1"),
        paragraph("Text.", "Loop"),
        paragraph("Kürzen", "Rot"),
        paragraph("Plain.", "Thema", '<w:outlineLvl w:val="9"/>'),
        paragraph("Winkel", properties='<w:outlineLvl w:val="0"/>'),
    )
    assert page.title == "Maths & more"
    assert tree(page) == [("Brüche", "Text.", [("Kürzen", "Plain.")]), ("Winkel", "")]


def test_bold_lines_are_headings_only_where_no_style_is():
    blocks = [
        paragraph(run("Cells", "<w:b/>")),
        paragraph("A."),
        paragraph(run("Genes", "<w:b/>")),
        paragraph("B."),
    ]
    assert tree(read(*blocks)) == [("Cells", "A."), ("Genes", "B.")]
    assert read(paragraph("Life", "berschrift1"), *blocks).parts == []


def test_contents_and_deleted_or_hidden_text_are_left_out():
    def field(step):
        return f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>'

    page = read(
        paragraph("Styled entry", "V1"),
        paragraph(field("begin") + "<w:r><w:instrText> TOC \\o</w:instrText></w:r>" + field("separate")),
        paragraph(run("Entry") + field("begin") + field("end") + run("3")),
        paragraph(field("end")),
        paragraph(
            f"<w:del>{run('old')}</w:del><w:moveFrom>{run('moved')}</w:moveFrom><w:ins>{run('new')}</w:ins>"
        ),
        paragraph(run("answer", "<w:vanish/>")),
    )
    assert (page.title, page.content.text) == ("notes", "new")


def test_lists_nest_and_go_on_counting():
    def item(text, level):
        return paragraph(text, properties=f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>')

    markup = read(item("a", 0), item("b", 1), paragraph("c"), item("d", 0)).content.markup
    assert markup.replace(' type="1"', "") == (
        '<ol start="1"><li>a<ul><li>b</li></ul></li></ol><p>c</p><ol start="2"><li>d</li></ol>'
    )


def test_tables_alt_text_symbols_and_text_boxes_are_read_once():
    cells = "".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in ("x", "&lt;y&gt;"))
    box = f"<w:drawing><docPr descr='A leaf'/><w:txbxContent>{paragraph('Boxed')}</w:txbxContent></w:drawing>"
    twice = f"<AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent>"
    content = read(
        f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>",
        paragraph('<w:r><w:sym w:font="Symbol" w:char="F070"/></w:r>'),
        paragraph(f"<w:r>{twice}</w:r>"),
    ).content
    assert content.text.startswith("x | <y>\nπ\n")
    assert (content.text.count("A leaf"), content.text.count("Boxed")) == (1, 1)


def arguments(**given):
    return "".join(f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>" for name, text in given.items())


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        (f"<m:f>{arguments(num='x+1', den='2')}</m:f>", "(x+1)/2"),
        (f"<m:sSup>{arguments(e='x', sup='2')}</m:sSup>", "x^2"),
        (f"<m:rad><m:deg/>{arguments(e='2')}</m:rad>", "sqrt(2)"),
        (f"<m:rad>{arguments(deg='3', e='8')}</m:rad>", "root(3, 8)"),
        (f"<m:nary>{arguments(sub='0', sup='1', e='x')}</m:nary>", "∫_0^1 x"),
        (f"<m:d>{arguments(e='a&lt;b')}</m:d>", "(a<b)"),
        (f"<m:func>{arguments(fName='sin', e='x')}</m:func>", "sin x"),
    ],
)
def test_equations_are_kept(equation, text):
    content = read(paragraph(f"<m:oMath>{equation}</m:oMath>")).content
    assert content.text == text
    assert "<math>" in content.markup


def test_bad_documents_are_refused():
    with pytest.raises(InputError, match="entity"):
        read(paragraph("&a;"), prolog='<!DOCTYPE d [<!ENTITY a "b">]>')
    with pytest.raises(LimitError, match="unpacks to more than"):
        read(" " * 2**25)
    with pytest.raises(LimitError, match="nested"):
        read("<w:sdt>" * 200, "</w:sdt>" * 200)
    with pytest.raises(InputError, match="no text"):
        read(paragraph(""))
    with pytest.raises(InputError, match="locked"):
        course("notes.docx", b"\xd0\xcf\x11\xe0" + bytes(600))


def test_a_real_book_keeps_its_headings_and_equations(data):
    parts = list(course("book.docx", (data / "courses/docx/py4e-book.docx").read_bytes()).walk())
    assert (len(parts[0].parts), len(parts)) == (19, 1 + 19 + 191 + 4)
    assert sum(part.content.markup.count("<math") for part in parts) == 7


def document(*blocks):
    return zipped(
        {"word/document.xml": f"<w:document {NAMESPACES}><w:body>{''.join(blocks)}</w:body></w:document>"}
    )


def test_the_documents_of_an_archive_share_its_allowance():
    swollen = document(paragraph(run("Text.")), " " * 2**23)
    assert len(course("a.zip", zipped({"a.docx": swollen, "b.docx": b"broken"})).parts) == 1
    with pytest.raises(LimitError, match="unpacks to more than"):
        course("a.zip", zipped({f"{number}.docx": swollen for number in range(4)}))


def test_an_exercise_loses_its_solution():
    page = read(
        paragraph(run("Exercise 1"), "berschrift1"),
        paragraph(run("Halve 8.")),
        paragraph(run("Solution"), "Thema"),
        paragraph(run("Four")),
    )
    assert (page.content.text, page.parts) == ("Halve 8.", [])
