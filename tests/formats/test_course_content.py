"""HTML, Markdown and LaTeX as a resource's text and markup."""

import pytest

from linkify.errors import LimitError
from linkify.formats.courses.content import from_html, from_text
from linkify.formats.courses.course import Part
from linkify.formats.courses.headings import fill_page
from linkify.formats.courses.markdown_html import markdown_html
from linkify_api.web.markup import sanitised

HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one</p><p>two<br>three</p><ul><li>a<li>b</ul>", "one\ntwo\nthree\na\nb"),
        ("un<b>believ</b><span>able</span>", "unbelievable"),
        ("H<sub>2</sub>O, x<sup>n+1</sup>, 2<sup>nd</sup>, ½", "H_2O, x^(n+1), 2nd, ½"),
        ("7<sup>1</sup>&frasl;<sub>2</sub>", "7 1/2"),
        (r"7\(\frac12\)", "7 1/2"),
        ('true<sup><a href="#f">3</a></sup>', "true[3]"),
        ('<img alt="A cell"><img alt="cell.png">', "[A cell]"),
        ("<table><tr><th>x<th>y<tr><td><p>1</p><td><p>2</p></table>", "x | y\n1 | 2"),
        ("<pre>if a:\n    b</pre>", "if a:\n    b"),
        ('a<p hidden>b</p><p style="display: none">c</p><style>d</style>', "a"),
        (r"\(2\sin x \le \mathbf{v}\)", "2 sin x≤v"),
        (r"\begin{aligned}a&amp;=1\\<br>b&amp;=2\end{aligned}", "a =1; b =2"),
        (r"\(\text{if $x$ is 5\%}\)", "if x is 5%"),
        (r"\(x\in\R, \sgn(-2)\)", "x∈ℝ,sgn(-2)"),
        ("the $n$th term", "the nth term"),
    ],
)
def test_text(html, text):
    assert from_html(html).text == text


@pytest.mark.parametrize(
    "html",
    [
        r"\(\frac12\)",
        r"\[\frac12\]",
        r"$$\frac12$$",
        r"$\frac12$",
        r"$ \frac12 $",
        r"\(\frac<span>1</span>2\)",
        r"\begin{equation}\frac12\label{half}\end{equation}",
        r'<span class="MathJax_Preview">12</span><span class="MathJax">12</span>'
        r'<script type="math/tex">\frac12</script>',
        rf'<span class="katex"><math><semantics>{HALF}<annotation>\frac12</annotation></semantics></math>'
        '<span class="katex-html">21</span></span>',
        rf'<img class="equation_image" alt="LaTeX: \frac12"><span class="hidden-readable"><math>{HALF}</math></span>',
        f"<mjx-container><svg></svg><mjx-assistive-mml><math>{HALF}</math></mjx-assistive-mml></mjx-container>",
        "<m:math><m:mrow/><m:mfrac><m:mn>1</m:mn><m:mn>2</m:mn></m:mfrac></m:math>",
    ],
)
def test_every_way_to_write_a_formula(html):
    content = from_html(html)
    assert content.text == "1/2"
    assert content.markup.count(HALF) == 1


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $6",
        "from $5-$6, or 5$ and 6$",
        "$ 5 and $ 6",
        "=$A$1+$B$2",
        "$HOME/$USER",
        "Is it $$ or is it $$?",
        r"\(\unknown{x}\)",
        r"\(\frac{\)",
        r"\(\def\a{\a\a}\a\)",
        r"\(" + "{" * 2000 + "x" + "}" * 2000 + r"\)",
    ],
)
def test_what_is_no_formula_stays_as_written(text):
    assert from_text(text).text == from_text(text).markup == text


def test_prices_beside_formulas_and_formulas_in_code():
    assert from_html(r"$5 for \(x^2\), $6 for $y_1$ <code>$z$</code>").text == "$5 for x^2, $6 for y_1 $z$"


def test_markup_is_safe_as_stored():
    content = from_html(
        '<p onclick="go()" style="color:red"><script>go()</script><a href="javascript:go()">a</a>'
        r'<img src="data:image/png;base64,AAAA">\(\text{&lt;b&gt;}\)<math><mi href="x">&lt;</mi></math></p>'
        '<ol start="1&quot;x"><li>b</ol>'
    )
    formulas = "<math><mtext>&lt;b&gt;</mtext></math><math><mi>&lt;</mi></math>"
    assert content.markup == f"<p>a{formulas}</p><ol><li>b</li></ol>" == sanitised(content.markup)
    assert from_text("a <b>\nc").markup == "a &lt;b&gt;<br>c"


@pytest.mark.parametrize("html", ["<div>" * 201, "<div>" * 500_000, "<math>" + "<mrow>" * 150], ids=len)
def test_deep_nesting_is_refused(html):
    with pytest.raises(LimitError, match="nested over"):
        from_html(html)


def test_nesting_up_to_the_limit_is_read():
    html = "<sup>" * 100 + "<math>" + "<msqrt>" * 98 + "<mi>x"
    assert "x" in fill_page(Part("page", "", "p"), html).content.text


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        (r"$a_1*b_2*c$ and \(\{x\}\) and \\(y_1\\)", "a_1*b_2*c and {x} and y_1"),
        (r"\$x\$, `$y$`, \[1\], \(see above\)", "$x$, $y$, [1], (see above)"),
        ("so\n$$\na\n+ b\n=\nc\n$$\nthen", "so\na+b=c\nthen"),
        ("so $$\na\n$$\nthen *it* is\n$$\nb\n$$", "so a then it is\nb"),
        ("| a | b |\n|---|---|\n| $5 | $6 |", "a | b\n$5 | $6"),
    ],
)
def test_markdown(markdown, text):
    assert from_html(markdown_html(markdown)).text == text


def test_sections_nest_and_keep_balanced_markup():
    html = "<h1>Cells</h1>a<div><h2>Walls</h2><p>b</p><h3 id=x>Wood</h3>c</div>"
    html += "d<h2>Walls</h2><aside><h2>Tip</h2></aside>"
    page = fill_page(Part("page", "", "p", path="p.html"), html)
    walls, again = page.parts
    assert (page.title, page.content.text) == ("Cells", "a")
    assert (walls.path, walls.content.markup) == ("p.html#walls", "<p>b</p>")
    assert [(one.place, one.content.markup) for one in walls.parts] == [("p#x", "c<br>d")]
    assert (again.path, again.content.text, again.parts) == ("p.html#walls-1", "Tip", [])
