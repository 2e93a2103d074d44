"""Markdown as HTML."""

from markdown_it import MarkdownIt


def markdown_html(text: str) -> str:
    """Its maths is left for `content.from_html`."""
    return str(MarkdownIt().render(text))
