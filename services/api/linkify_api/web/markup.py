"""Imported HTML and MathML, made safe to show."""

import nh3
from markupsafe import Markup

_HTML = (
    "p br div span b strong i em u sub sup code pre blockquote ul ol li dl dt dd h2 h3 h4 h5 h6 "
    "table thead tbody tfoot tr th td caption figure figcaption section aside"
)
_MATHML = (
    "math mrow mi mn mo mtext mspace ms mfrac msqrt mroot mstyle mpadded mphantom menclose msub msup msubsup "
    "munder mover munderover mmultiscripts mprescripts none mtable mtr mtd"
)
_ATTRIBUTES = (
    "display displaystyle mathvariant stretchy fence separator form accent accentunder linethickness notation "
    "columnalign rowalign columnspan rowspan colspan width lspace rspace start type"
)
_cleaner = nh3.Cleaner(
    tags={*_HTML.split(), *_MATHML.split()},
    clean_content_tags={"script", "style", "annotation", "annotation-xml"},
    attributes={"*": set(_ATTRIBUTES.split())},
    link_rel=None,
)


def sanitised(markup: str) -> Markup:
    """Structure and maths only: no link, image, style, class, id or script."""
    return Markup(_cleaner.clean(markup))
