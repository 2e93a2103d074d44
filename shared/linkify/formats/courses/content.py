"""HTML, Markdown and plain text, with any maths in them, as a resource's text and markup."""

from html import escape

from selectolax.lexbor import LexborHTMLParser

from linkify.formats.courses.course import Content


def from_html(html: str) -> Content:
    """Reads MathML, and LaTeX between the usual delimiters."""
    body = LexborHTMLParser(html).body
    return Content(" ".join(body.text(separator=" ").split()) if body else "", html)


def from_text(text: str) -> Content:
    return from_html(escape(text))
