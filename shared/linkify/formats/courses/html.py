"""Web pages, as site generators, browsers and word processors save them."""

import re
from collections import Counter
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser

from linkify.formats.courses.course import Course, Part
from linkify.formats.courses.documents import named, read_pages, title_of
from linkify.formats.courses.exercises import mark_exercises
from linkify.formats.courses.headings import fill_page, line_of
from linkify.formats.courses.html_main import main_content
from linkify.formats.courses.html_tree import parse_html
from linkify.formats.files import Files

# A redirect, and Sphinx's search page.
_NO_CONTENT = 'meta[http-equiv="refresh" i][content*="url" i], h1#search-documentation'
_ADDRESS = re.compile(r"https?://[^\s/]+\S*")
_OLDER_CHARSET = re.compile(r"<meta[^<>]*charset=[\"']?+(?!utf)", re.IGNORECASE)
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+)")
_RAISED_CLASS = re.compile(r"\.([\w-]+)\{[^{}]*?(vertical-align:(?:super|sub))")
_SITE_NAME = re.compile(r"\s[|·•»]\s.*|\s[—–-]\s[^—–]*\bdocumentation$")


def recognise(files: Files) -> list[str]:
    return named(files, (".html", ".htm", ".xhtml"))


def read(files: Files, names: list[str]) -> Course:
    course = read_pages(files, names, _page)
    # Some sites name their home page as the canonical address of every page.
    counts = Counter(page.url for page in course.parts)
    for page in course.parts:
        if counts[page.url] > 1:
            for part in Course([page]).walk():
                part.url = None
    return course


def _page(files: Files, name: str, course: Course) -> Part:
    html, encoding = files.decoded(name)
    if not files.encoding and not encoding.startswith("utf") and _OLDER_CHARSET.search(html[:1024]):
        html = LexborHTMLParser(files.read(name), encoding=True).raw_html.decode(errors="replace")
    tree = parse_html(html)
    page = Part("page", "", name, url=_address(tree, html), path=quote(name))
    if tree.body is None or tree.css_first(_NO_CONTENT):
        return page
    _apply_raised_classes(tree)
    own_title = _take_title_paragraph(tree)
    title = own_title or _window_title(tree)
    root = main_content(tree.body)
    mark_exercises(root, course.left_out)
    tops = root.css("h1")
    first = next(iter(tops or root.css("h2")), None)
    opening = "" if first is None else line_of(first)
    if opening and re.match(rf"{re.escape(opening)}\s[—–|:-]\s", title):
        title = opening
    page.title = "" if len(tops) == 1 and not own_title else title
    return fill_page(page, root, fallback_title=title or title_of(name))


def _address(tree: LexborHTMLParser, html: str) -> str | None:
    given = [link.attributes.get("href") for link in tree.css('link[rel="canonical" i]')]
    given += [meta.attributes.get("content") for meta in tree.css('meta[property="og:url"]')]
    given += _SAVED_FROM.findall(html[:1000])
    return next((url for one in given if _ADDRESS.fullmatch(url := (one or "").strip())), None)


def _take_title_paragraph(tree: LexborHTMLParser) -> str:
    """Word and Google Docs write a document's title as a paragraph, above any number of top headings."""
    if (paragraph := tree.css_first("p.MsoTitle, body > p.title")) is None:
        return ""
    paragraph.decompose(recursive=False)
    return line_of(paragraph)


def _window_title(tree: LexborHTMLParser) -> str:
    element = tree.css_first("head > title")
    return _SITE_NAME.sub("", " ".join(element.text().split())[:500]) if element else ""


def _apply_raised_classes(tree: LexborHTMLParser) -> None:
    """Google Docs writes superscripts and subscripts as classes of its style sheet."""
    styles = dict(
        found for sheet in tree.css("head > style") for found in _RAISED_CLASS.findall(sheet.text())
    )
    for span in tree.css("span[class]") if styles else ():
        for name in styles.keys() & (span.attributes["class"] or "").split():
            span.attrs["style"] = styles[name]
