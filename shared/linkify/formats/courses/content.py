"""HTML and plain text, with any maths in them, as a resource's text and markup."""

from linkify.formats.courses.course import Content
from linkify.formats.courses.html_tree import parse_html
from linkify.formats.courses.html_writer import BREAK, Writer


def from_html(html: str) -> Content:
    """Reads MathML, and LaTeX between the usual delimiters. The markup is safe to show."""
    writer = Writer()
    if "<" not in html and "&" not in html:
        writer.words.append(html.replace(BREAK, ""))
    elif (body := parse_html(html).body) is not None:
        writer.inside(body)
    return writer.take()


def from_text(text: str) -> Content:
    """Keeps the ends of lines, and reads LaTeX."""
    writer = Writer()
    writer.words.append(BREAK.join(text.replace(BREAK, "").strip().splitlines()))
    return writer.take()
