"""Markdown, web pages and notebooks, and the tags that go back into Markdown."""

import json

import pytest
import yaml

from linkify.errors import InputError
from linkify.formats.catalog import Catalog
from linkify.formats.courses import html, markdown, notebook
from linkify.formats.courses.course import Tag, Tags
from linkify.formats.courses.front_matter import front_matter, with_tags
from linkify.formats.files import Files


def files_of(members, encoding="utf-8"):
    return Files("lessons", members, lambda name: members[name].encode(encoding))


def read(reader, members, encoding="utf-8"):
    files = files_of(members, encoding)
    return reader.read(files, reader.recognise(files))


def outline(course):
    return [(part.kind, part.title, part.content.text) for part in course.walk()]


@pytest.mark.parametrize(
    "exercise",
    [
        "::::: challenge\n## Halve\nHalve 8.\n::: solution\n```\n:::\n```\nFour\n:::\n:::::",
        "> ## Halve\n> Halve 8.\n>\n> > ## Solution\n> > Four\n> {: .solution}\n{: .challenge}",
        "::: {#exr-half}\n## Halve\nHalve 8.\n:::\n::: {.callout-tip collapse=true}\n## Answer\nFour\n:::",
        "```{exercise} Halve\n:label: half\nHalve 8.\n```\n````{solution} half\n```\n4\n```\nFour\n````",
        ":::{exercise} Halve\nHalve 8.\n:::\n```{solution-start} half\n```\nFour\n```{solution-end}\n```",
        '!!! exercise "Halve"\n    Halve 8.\n\n    ??? success "Solution"\n        Four',
        "::: exercise\n## Halve\nHalve 8.\n<details><summary>Show the answer</summary>\n\nFour\n</details>\n:::",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_exercises_without_their_solutions(exercise, newline):
    course = read(markdown, {"a.md": f"Parts\n=====\nBefore\n\n{exercise}\n\nAfter\n".replace("\n", newline)})
    assert outline(course) == [("page", "Parts", "Before\nAfter"), ("section", "Halve", "Halve 8.")]
    assert course.left_out == {"solutions": 1}


def test_a_box_about_chemical_solutions_is_kept():
    course = read(markdown, {"a.md": "::: callout\n## Solutions and mixtures\nSalt\n:::\n\n% yield is low"})
    assert course.parts[0].content.text == "Solutions and mixtures\nSalt\n% yield is low"


def test_markdown_titles_tags_and_anchors():
    text = (
        "---\ntitle: Sets\ntags: [8.10, no]\n---\n# Sets\n```{r setup, include=FALSE}\nsecret\n```\n"
        "## What's `in` it?\n```{r}\n#| label: a\n# no heading\n```\n## Own {#mine .wide}\n{math}`x^2`\n\n"
        "(there)=\n## The set {-1, 1}\n![](a.png){alt='Two dots'}"
    )
    course = read(markdown, {"week 1/a.Rmd": text, "LICENSE.md": "Terms", "empty.md": ""})
    assert course.parts[0].tags == ["8.10", "no"]
    assert [(part.title, part.path, part.content.text) for part in course.walk()] == [
        ("Sets", "week%201/a.Rmd", ""),
        ("What's in it?", "week%201/a.Rmd#whats-in-it", "# no heading"),
        ("Own", "week%201/a.Rmd#mine", "x^2"),
        ("The set {-1, 1}", "week%201/a.Rmd#there", "[Two dots]"),
    ]
    assert course.left_out.total() == 2


@pytest.mark.parametrize(
    ("reader", "name", "text", "cause"),
    [
        (
            markdown,
            "a.md",
            "---\nid: 1\ntitle: a: b\n---\nText",
            "a.md, line 3: the front matter is not valid",
        ),
        (html, "a.html", "<script>draw()</script>", "a.html: this document has no text"),
        (html, "a.html", "<div>" * 300, "a.html: the HTML's elements are nested"),
        (notebook, "a.ipynb", '{"cells": [', "a.ipynb, line 1: the notebook's JSON is broken"),
        (notebook, "a.ipynb", '{"cells": [3]}', "a.ipynb: this is no Jupyter notebook"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_the_file_and_the_cause(reader, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(reader, {name: text})


@pytest.mark.parametrize(
    "body",
    [
        # Sphinx
        '<div class="related" role="navigation">Next</div><div class="body" role="main"><section id="cells"><h1>Cells'
        '<a class="headerlink" href="#cells">¶</a></h1><p>Small.</p><section id="w"><span id="old"></span><h2>Walls'
        '</h2><p>CO<sub>2</sub></p></section></section></div><div class="sphinxsidebar"><h3>Search</h3></div>',
        # MkDocs
        "<header><h1>Site</h1></header><main><nav>Home</nav><article><h1>Cells</h1><p>Small.</p>"
        '<h2><a id="w" href="#w">#</a>Walls</h2>CO<sub>2</sub></article></main><footer>Made with</footer>',
        # Jekyll
        '<div><header><h1><a href="/">Site</a></h1></header><section><h1>Cells</h1><ul><li><a href="#w">Walls</a>'
        '</ul><p>Small.</p><h2 id="w">Walls</h2>CO<sub>2</sub></section></div><p>© 2020 A school</p>',
        # Word
        "<div class=WordSection1><p class=MsoTitle>Cells<o:p></o:p></p><p class=MsoToc1>Walls 1</p><p>Small.</p>"
        '<h1><a name="w"></a>Walls</h1><p>CO<sub>2</sub></p></div>',
        # Google Docs
        '<style>.c1{color:#000;vertical-align:sub}</style><p class="c2 title"><span>Cells</span></p>'
        '<p><span><a href="#w">Walls</a></span><span> <a href="#w">1</a></span></p><p>Small.<sup><a href="#cmnt1">'
        '[a]</a></sup></p><h1 id="w">Walls</h1><p><span>CO</span><span class="c1">2</span></p>'
        '<div><p><a href="#cmnt_ref1">[a]</a>Too easy?</p></div>',
    ],
    ids=["sphinx", "mkdocs", "jekyll", "word", "google"],
)
def test_only_a_pages_main_content(body):
    head = '<title>Cells | Site</title><link rel="canonical" href="https://example.org/cells/">'
    course = read(html, {"a.html": head + body})
    assert outline(course) == [("page", "Cells", "Small."), ("section", "Walls", "CO_2")]
    assert course.parts[0].parts[0].url == "https://example.org/cells/#w"


def test_a_section_named_like_a_sites_frame_is_kept():
    text = '<h1>Python</h1><p>A language to learn.</p><h2 id="comments">Comments</h2><p>Use #.</p>'
    assert outline(read(html, {"a.html": text}))[1] == ("section", "Comments", "Use #.")


def test_a_canonical_address_that_pages_share_is_not_used():
    text = '<link rel="canonical" href="https://example.org/"><h2>A</h2>B'
    assert {part.url for part in read(html, {"a.html": text, "b.html": text}).walk()} == {None}


@pytest.mark.parametrize(
    ("charset", "text"), [("windows-1252", "Café ½ “x”"), ("iso-8859-2", "Łódź"), ("shift_jis", "分数")]
)
def test_a_declared_charset(charset, text):
    page = f'<meta http-equiv=Content-Type content="text/html; charset={charset}"><p>{text}</p>'
    assert read(html, {"a.htm": page}, charset).parts[0].content.text == text


def test_a_notebook_without_outputs_and_solutions():
    def cell(kind, source, **metadata):
        outputs = [{"text": "SECRET"}]
        return {
            "cell_type": kind,
            "source": source.splitlines(True),
            "metadata": metadata,
            "outputs": outputs,
        }

    cells = [
        cell("markdown", "# Loops\n<div hidden>"),
        cell("markdown", "## For each\nSum $x_i$."),
        cell(
            "code",
            "def f():\n  ### BEGIN SOLUTION\n  SECRET\n  ### END SOLUTION",
            nbgrader={"solution": True},
        ),
        cell("markdown", "SECRET", nbgrader={"solution": True, "grade": True}),
        cell("code", "assert f() == SECRET", nbgrader={"grade": True}),
        cell("raw", "# BEGIN SOLUTION"),
        cell("code", "SECRET"),
        cell("raw", "# END SOLUTION"),
        cell("code", "a < b\nc = SECRET # SOLUTION"),
    ]
    course = read(notebook, {"a.ipynb": json.dumps({"cells": cells})})
    assert outline(course) == [("page", "Loops", ""), ("section", "For each", "Sum x_i.\ndef f():\na < b")]
    assert course.parts[0].parts[0].path == "a.ipynb#For-each"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", 'tags:\n  - sets\n  - "8.1"\n'),
        ("title: A # why\n", 'title: A # why\ntags:\n  - sets\n  - "8.1"\n'),
        ("tags: # none\nb: 1\n", 'tags: # none\n  - sets\n  - "8.1"\nb: 1\n'),
        ("tags: \n    - a # x\n# y\nb: 1\n", 'tags: \n    - a # x\n    - sets\n    - "8.1"\n# y\nb: 1\n'),
        ("tags:\n- Sets\n", 'tags:\n- Sets\n- "8.1"\n'),
        ("tags: [ 'é', ] # x\n", "tags: [ 'é', sets, \"8.1\", ] # x\n"),
        ("tags: []\n", 'tags: [sets, "8.1"]\n'),
        ("tags: null\n", 'tags: [sets, "8.1"]\n'),
        ("tags: a b, c\n", 'tags: [a b, c, sets, "8.1"]\n'),
        ("layout: post\ntags: a b\n", 'layout: post\ntags: [a, b, sets, "8.1"]\n'),
        ("x:\n  tags: [a]\n", 'x:\n  tags: [a]\ntags:\n  - sets\n  - "8.1"\n'),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_tags_are_added_in_the_files_own_style(before, after, newline):
    before, after = (f"---\n{one}---\nText\n---\n".replace("\n", newline) for one in (before, after))
    assert with_tags(before, ["sets", "8.1"]) == after == with_tags(after, ["sets", "8.1"])


def test_any_tag_stays_a_string():
    tags = ["no", "1e3", "2020-01-01", "a: b", "#1", "a, b", '"', "*x", "~", "é\u2028", "8.EE.1"]
    for text in ("Text", "---\ntags: []\n---\n"):
        assert next(yaml.safe_load_all(with_tags(text, tags)))["tags"] == tags
    for text in ("+++\n[x]\ny = 1\n+++\n", "+++\ntags = []\n+++\n"):
        assert front_matter(with_tags(text, tags)).tags == tags


def test_a_list_that_another_key_shares_is_not_changed():
    with pytest.raises(InputError, match="plain list"):
        with_tags("---\na: &x [b]\ntags: *x\n---\n", ["c"])


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_a_file_takes_the_tags_of_its_sections(encoding):
    text = "# A\r\n## B\r\nText"
    files = files_of({"a.md": text, "b.md": text}, encoding)
    tags = {place: [Tag(code, code, code, "", "")] for place, code in (("a.md", "sets"), ("a.md#b", "Größe"))}
    written = markdown.write(files, ["a.md", "b.md"], Tags(tags, Catalog("tags")))
    expected = f"---\r\ntags:\r\n  - sets\r\n  - Größe\r\n---\r\n{text}"
    assert written == {"a.md": expected.encode(encoding.replace("ascii", "utf-8"))}


@pytest.mark.parametrize(
    "solution",
    [
        "### Solution\nFour\n#### Why\nFour",
        "## Answer 1\nFour",
        "**Answer:** Four",
        "**Answer**: 4",
        "**Solution**\n\n    Four",
    ],
)
def test_a_solution_after_an_exercises_heading_is_left_out(solution):
    text = f"# Halves\n## Exercise 1\nHalve 8.\n\n{solution}\n"
    text += "## Exercise and salt\n**Answer:** It melts.\n### Solutions\nBrine."
    course = read(markdown, {"a.md": text})
    assert [text for _, _, text in outline(course)] == ["", "Halve 8.", "Answer: It melts.", "Brine."]
    assert course.left_out == {"solutions": 1}


def test_an_instruction_to_answer_is_no_solution():
    course = read(markdown, {"a.md": "# Exercises\n**Answer for each number:** is it even?"})
    assert course.parts[0].content.text == "Answer for each number: is it even?"


def test_a_link_whose_address_is_a_template_gives_its_text():
    course = read(markdown, {"a.md": "See [sets]({{ site.baseurl }}/sets) and [maps]({% link maps.md %})."})
    assert course.parts[0].content.text == "See sets and maps."


def test_what_pandoc_and_sphinx_leave_in_a_site():
    page = (
        r'<p>Take <span class="math inline">\frac{a}{b}</span> of <span class="math inline">{1, 2}</span>.'
        '<a href="#fnref1" role="doc-backlink">↩︎</a></p>'
    )
    course = read(
        html, {"a.html": page, "search.html": '<h1 id="search-documentation">Search</h1><p>Type.</p>'}
    )
    assert outline(course) == [("page", "a", "Take a/b of {1, 2}.")]
