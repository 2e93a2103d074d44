"""A book's maths as Chromium draws it."""

from tests.formats.openstax_books import book, exercise, module, zipped

HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
NOTATIONS = ("longdiv", "updiagonalstrike", "downdiagonalstrike", "horizontalstrike", "top", "bottom", "box")
MATHS = [
    *(
        f'<menclose notation="{notation}"><mspace width="2em"/><mphantom><mn>1</mn></mphantom></menclose>'
        for notation in NOTATIONS
    ),
    f"<mfrac><mfrac>{HALF}{HALF}</mfrac><msup><mi>x</mi>{HALF}</msup></mfrac>",
    '<mtable columnalign="right"><mtr><mtd><mtext>1,683</mtext></mtd></mtr>'
    "<mtr><mtd><mtext>9</mtext></mtd></mtr></mtable>",
    '<mstyle fontweight="bold"><mi>F</mi></mstyle>',
]


def test_strokes_bars_columns_and_nested_fractions_are_drawn(site, people, tmp_path):
    problem = "<newline/>".join(f"<math>{maths}</math>" for maths in MATHS)
    (tmp_path / "book.zip").write_bytes(zipped(book({"m1": module("A", exercise("e", problem))})).getvalue())
    site.admin.import_file(tmp_path / "book.zip")
    (resource,) = site.admin.resources.list(url="https://openstax.org/books/sums/pages/1-1-a#e")
    page = people().accept(site.admin.actors.invite("admin").url)
    page.goto(f"/resources/{resource.id}")

    for notation in NOTATIONS:
        enclosure = page.locator(f'menclose[notation="{notation}"]')
        drawn = enclosure.screenshot()
        enclosure.evaluate("one => one.style.color = 'transparent'")
        assert enclosure.screenshot() != drawn, notation

    sizes = page.locator("mfrac mn").evaluate_all(
        "all => all.map(one => parseFloat(getComputedStyle(one).fontSize))"
    )
    assert min(sizes) >= 11
    edges = page.locator("mtd mtext").evaluate_all(
        "all => all.map(one => Math.round(one.getBoundingClientRect().right))"
    )
    assert edges[0] == edges[1]
    assert page.locator("mi", has_text="F").evaluate("one => getComputedStyle(one).fontWeight") == "700"
