import re

import pytest

from linkify_api.web.markup import sanitised
from tests.formats.openstax_books import book, exercise, module, read, read_real, resources

DIVISION = '<mn>31</mn><menclose notation="longdiv"><mn>1,519</mn></menclose>'
CARBON = "<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>"


def imported(maths, before=""):
    return resources(read(book({"m1": module("A", exercise("a", f"{before}<math>{maths}</math>"))})))["m1#a"]


@pytest.mark.parametrize(
    ("maths", "text"),
    [
        ("<mfrac><mrow><mi>x</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac>", "(x+1)/2"),
        ("<mfrac><mn>1</mn><mrow><mn>2</mn><mi>a</mi></mrow></mfrac>", "1/(2a)"),
        ("<mn>7</mn><mfrac><mn>1</mn><mn>2</mn></mfrac><mi>x</mi>", "7 1/2 x"),
        ("<msup><mi>x</mi><mn>2</mn></msup><mi>y</mi>", "x^2 y"),
        ("<msup><mn>10</mn><mrow><mo>−</mo><mn>3</mn></mrow></msup>", "10^-3"),
        ("<msubsup><mi>v</mi><mn>0</mn><mrow><mn>2</mn><mi>n</mi></mrow></msubsup>", "v_0^(2n)"),
        ("<msqrt><mi>x</mi></msqrt><mo>&lt;</mo><mroot><mi>y</mi><mn>3</mn></mroot>", "sqrt(x)<root(3, y)"),
        ('<mfenced open="["><mi>a</mi><mi>b</mi></mfenced>', "[a,b)"),
        ("<mtable><mtr><mtd><mi>a</mi></mtd></mtr><mtr><mtd><mi>b</mi></mtd></mtr></mtable>", "a; b"),
        ("<semantics><mi>a</mi><annotation>twice</annotation></semantics>", "a"),
        ("<msup/><mfrac/><mroot/><mmultiscripts/><mover/><mi>a</mi>", "a"),
        (DIVISION, "1,519 ÷ 31"),
        (
            f"<mi>q</mi><mo>=</mo><mrow>{DIVISION}</mrow><mtext>or</mtext>{DIVISION}",
            "q= 1,519 ÷ 31 or 1,519 ÷ 31",
        ),
        (
            "<mi>x</mi><mo>+</mo><mn>2</mn><menclose><mi>x</mi><mo>−</mo><mn>4</mn></menclose>",
            "(x-4) ÷ (x+2)",
        ),
        ('<menclose notation="longdiv"><mn>8</mn></menclose>', "⟌8"),
        ('<mn>80</mn><menclose notation="horizontalstrike"><mtext>m</mtext></menclose>', "80 cancel(m)"),
        ("<mfrac><mn>2\u0338</mn><mn>4\u0338</mn></mfrac>", "cancel(2)/cancel(4)"),
        ("<mn>2.</mn><mover><mn>63</mn><mtext>––</mtext></mover>", "2.6\u03053\u0305"),
        ("<mover><mi>v</mi><mo>-</mo></mover><mi>t</mi>", "v\u0304t"),
        ("<mi>m</mi><mover><msup><mi>v</mi><mn>2</mn></msup><mo>¯</mo></mover>", "m overline(v^2)"),
        (
            "<mover><mi>E</mi><mo>→</mo></mover><mo>·</mo><mover><mi>n</mi><mo>^</mo></mover>",
            "vec(E)·n\u0302",
        ),
        ("<mn>1</mn><mover><mo>=</mo><mo>?</mo></mover><mn>2</mn>", "1=?2"),
        ("<mover><mn>4</mn><mn>1</mn></mover><mn>3</mn>", "43"),
        ("<munder><mi>b</mi><mtext>divisor</mtext></munder>", "b[divisor]"),
        ("<munder><mn>69</mn><mtext>____</mtext></munder>", "69"),
        ('<mn>1</mn><munder><mspace width="1em"/><mo>__</mo></munder><mn>2</mn>', "1___2"),
        ("<munderover><mo>∑</mo><mn>0</mn><mi>n</mi></munderover><mi>a</mi>", "∑_0^n a"),
        (f"<mi>X</mi><mo>→</mo>{CARBON}<mi>l</mi>", "X→ _6^14 Cl"),
        ("<msup><msup><mi>x</mi><mn>2</mn></msup><mn>3</mn></msup>", "(x^2)^3"),
        ("<msup><mn>360</mn><mo>∘</mo></msup>", "360°"),
        ("<mfrac><msqrt><mn>3</mn></msqrt><mn>2</mn></mfrac>", "sqrt(3)/2"),
        ('<mfenced><mfrac linethickness="0"><mi>n</mi><mi>k</mi></mfrac></mfenced>', "(n; k)"),
        ('<mi mathvariant="double-struck">R</mi><mphantom><mn>1</mn></mphantom>', "ℝ"),
    ],
)
def test_maths_reads_as_a_line(maths, text):
    row = imported(maths)
    assert row.title == row.text == text
    assert sanitised(row.markup) == row.markup.replace("\xa0", "&nbsp;")


def test_a_whole_part_outside_the_maths_stays_apart_from_its_fraction():
    assert imported("<mfrac><mn>1</mn><mn>2</mn></mfrac>", before="7").text == "7 1/2"


@pytest.mark.parametrize(
    ("maths", "markup"),
    [
        ("<mover><mn>3</mn><mo>_</mo></mover>", '<menclose notation="top"><mn>3</mn></menclose>'),
        ("<msup><mn>10</mn><mn>7</mn><mi>m</mi></msup>", "<msup><mn>10</mn><mn>7</mn></msup><mi>m</mi>"),
        ('<mstyle fontweight="bold"><mi>F</mi></mstyle>', '<mi mathvariant="bold">F</mi>'),
        ('<mi fontstyle="italic">mv</mi>', '<mi mathvariant="italic">mv</mi>'),
        ("<mtext> m</mtext>", "<mtext>\xa0m</mtext>"),
        ('<mspace width="0.2"/>', '<mspace width="0.2em"></mspace>'),
        ('<mspace width="thinmathspace"/>', '<mspace width="0.167em"></mspace>'),
        (
            '<mtable columnalign="right left"><mtr><mtd/><mtd/></mtr></mtable>',
            '<mtable><mtr><mtd columnalign="right"></mtd><mtd columnalign="left"></mtd></mtr></mtable>',
        ),
    ],
)
def test_markup_is_what_a_browser_draws(maths, markup):
    assert imported(maths, before="So ").markup == f"<p>So <math>{markup}</math></p>"


def test_prealgebra_keeps_its_long_divisions_and_repeating_decimals(data):
    rows = [row for row in read_real(data, "prealgebra-2e").resources if row.kind == "exercise"]
    divisions = [row for row in rows if "longdiv" in row.markup]
    assert len(divisions) == 34
    assert all(row.text.count(" ÷ ") >= row.markup.count("longdiv") for row in divisions)
    assert any(row.title.endswith("1,519 ÷ 31") for row in divisions)
    repeating = [row for row in rows if re.search(r'notation="top"><mn>', row.markup)]
    assert repeating
    assert all("\u0305" in row.text for row in repeating)
