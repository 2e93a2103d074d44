"""A web page's main content, without navigation and the rest of its site's frame."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from linkify.formats.courses.headings import LEVELS

# Each narrows the content, if the page has just one of it and it holds most of the text.
_MAIN = ("main", "[role=main]", "#main-content", "#content", "article", "[itemprop=articleBody]")
_NAVIGATION = (
    "script:not([type^='math/']), style, noscript, nav, footer, dialog, "
    "[role=navigation], [role=banner], [role=contentinfo], [role=search], [role=complementary], [role=dialog], "
    # Tables of contents
    "#toc, #TOC, .toc, #markdown-toc, #table-of-contents, .table-of-contents, .toctree-wrapper, .contents.topic, "
    ".contents.local, #jb-print-docs-body, p[class^=MsoToc], "
    # Permalinks, line numbers and buttons
    ".headerlink, .anchor-link, .anchorjs-link, .anchor-heading, .header-anchor, .hash-link, .mw-editsection, "
    ".linenos, .lineno, .rouge-gutter, .md-content__button, .md-source-file, .skip-link, .md-skip, .jp-InputPrompt, "
    "[role=doc-backlink], .footnote-back, .footnote-backref, .reversefootnote, "
    # Comments and tracked changes in Word and Google Docs
    "[style*='mso-element:comment-list'], .MsoCommentReference, .msoDel, a[href^='#cmnt']:not([href^='#cmnt_']), "
    "div:has(> p > a[href^='#cmnt_ref'])"
)
_FRAME_NAMES = (
    "nav navbar navigation menu sidebar footer site-footer site-header masthead breadcrumb breadcrumbs pagination "
    "prev-next-area related sphinxsidebar cookie-banner cookie-notice comments"
)
_FRAME = ", ".join(f"{sign}{name}" for name in _FRAME_NAMES.split() for sign in ".#")
_BESIDE = "body > :is(header, aside, #header), body > div > :is(header, #header)"
_HEADINGS = ", ".join(LEVELS)
_NOTICE = re.compile(r"\s*(?:©|Copyright\s+(?:©|\(c\)|\d{4})|You are here\b|(?:Next|Previous): .*\bUp: )")
_SHORT = 200


def main_content(body: LexborNode) -> LexborNode:
    """Changes the tree."""
    _remove(node for node in body.css(_NAVIGATION) if node.mem_id != body.mem_id)
    half = _length(body) / 2
    _remove(node for node in body.css(_FRAME) if not _is_content(node, half))
    root = body
    for selector in _MAIN:
        found = root.css(selector)
        if len(found) == 1 and _length(found[0]) > (0 if "main" in selector else _length(root) / 2):
            root = found[0]
    if root is body:
        _remove(
            node for node in body.css(_BESIDE) if _length(node) < half and not _has_only_title(node, body)
        )
    _remove(node for node in root.css("form:has(input[type=search])") if _length(node) < _SHORT)
    for heading in root.css(_HEADINGS):
        for link in heading.css("a[href*='#']"):
            if link.text().strip() in ("¶", "#", "§", "🔗"):
                link.attrs["hidden"] = ""  # Its id may be the heading's anchor.
    _remove(filter(_is_signpost, root.css("p, ul, ol")))
    return root


def _remove(nodes: Iterable[LexborNode]) -> None:
    for node in list(nodes):
        node.decompose(recursive=False)


def _length(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _is_content(node: LexborNode, half: float) -> bool:
    """A lesson's own heading or section may have an id such as "comments" or "navigation"."""
    is_section = node.tag == "section" or "section" in (node.attributes.get("class") or "").split()
    is_box = node.tag in ("div", "aside", "header", "ul", "ol", "table", "td", "form")
    return is_section or not is_box or node.css_first("main, [role=main]") is not None or _length(node) > half


def _has_only_title(header: LexborNode, body: LexborNode) -> bool:
    """Whether a header holds the page's one top heading, which is not a link to the site's home."""
    return bool(header.css_first("h1")) and not header.css_first("h1 a, a h1") and len(body.css("h1")) == 1


def _is_signpost(block: LexborNode) -> bool:
    """A copyright line, a trail, links to the pages before and after, or nothing but links within the page."""
    text = block.text()
    if len(text) < _SHORT and (_NOTICE.match(text) or block.css_first("a[rel=prev], a[rel=next]")):
        return True
    linked = "".join(link.text() for link in block.css("a[href^='#']"))
    return bool(linked) and "".join(linked.split()) == "".join(text.split())
