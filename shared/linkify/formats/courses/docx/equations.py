"""Word's equations (Office Math Markup Language) as MathML."""

import re
from html import escape
from xml.etree.ElementTree import Element

from linkify.formats.courses.docx.elements import attribute, is_on, setting

_TOKEN = re.compile(r"(\d+(?:\.\d+)?)|([^\W\d_]+)|(\S)")
_SCRIPTS = {
    "sSub": ("msub", "e", "sub"),
    "sSup": ("msup", "e", "sup"),
    "sSubSup": ("msubsup", "e", "sub", "sup"),
    "limLow": ("munder", "e", "lim"),
    "limUpp": ("mover", "e", "lim"),
}
# Word stores an accent as a combining character.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0305\u0307\u0308\u030c\u20d6\u20d7\u20e1",
        "`´^~¯¯˙¨ˇ←→↔",
        strict=True,
    )
)


def mathml(equation: Element, is_block: bool = False) -> str:
    display = ' display="block"' if is_block else ""
    return f"<math{display}>{_row(equation)}</math>"


def _row(element: Element | None, is_name: bool = False) -> str:
    """`is_name` is for a function's name, whose letters are one word."""
    children = () if element is None else element
    return f"<mrow>{''.join(_convert(child, is_name) for child in children)}</mrow>"


def _convert(element: Element, is_name: bool) -> str:
    tag, properties = element.tag, element.find(f"{element.tag}Pr")

    def rows(*names: str) -> str:
        return "".join(_row(element.find(name), is_name and name == "e") for name in names)

    def sign(name: str, default: str) -> str:
        given = setting(properties, name)
        return _operator(default if given is None else _ACCENTS.get(given, given))

    match tag:
        case "r":
            return _run(element, is_name)
        case _ if tag in _SCRIPTS:
            name, *arguments = _SCRIPTS[tag]
            return f"<{name}>{rows(*arguments)}</{name}>"
        case "f":
            bar = ' linethickness="0"' if setting(properties, "type") == "noBar" else ""
            return f"<mfrac{bar}>{rows('num', 'den')}</mfrac>"
        case "rad" if is_on(properties, "degHide") or element.find("deg//t") is None:
            return f"<msqrt>{rows('e')}</msqrt>"
        case "rad":
            return f"<mroot>{rows('e', 'deg')}</mroot>"
        case "sPre":
            return (
                f"<mmultiscripts>{rows('e')}<mprescripts></mprescripts>{rows('sub', 'sup')}</mmultiscripts>"
            )
        case "d":
            inside = sign("sepChr", "|").join(map(_row, element.findall("e")))
            return f"<mrow>{sign('begChr', '(')}{inside}{sign('endChr', ')')}</mrow>"
        case "nary":
            ends = [end for end in ("sub", "sup") if element.find(f"{end}//t") is not None]
            name = "".join(ends)
            if setting(properties, "limLoc") == "undOvr":
                name = name.replace("sub", "under").replace("sup", "over")
            operator = f"<m{name}>{sign('chr', '∫')}{rows(*ends)}</m{name}>" if ends else sign("chr", "∫")
            return f"<mrow>{operator}{rows('e')}</mrow>"
        case "func":
            gap = "" if element.find("e/d") is not None else '<mspace width="0.167em"></mspace>'
            return f"<mrow>{_row(element.find('fName'), True)}{gap}{rows('e')}</mrow>"
        case "acc":
            return f'<mover accent="true">{rows("e")}{sign("chr", "^")}</mover>'
        case "bar" | "groupChr":
            name, line = ("mover", "¯") if setting(properties, "pos") == "top" else ("munder", "_")
            return f"<{name}>{rows('e')}{sign('chr', line if tag == 'bar' else '⏟')}</{name}>"
        case "m" | "eqArr":
            table = [row.findall("e") for row in element.findall("mr")] or [
                [row] for row in element.findall("e")
            ]
            cells = ("".join(f"<mtd>{_row(cell)}</mtd>" for cell in row) for row in table)
            return f"<mtable>{''.join(f'<mtr>{row}</mtr>' for row in cells)}</mtable>"
        case "phant" if setting(properties, "show") in ("0", "off", "false"):
            return ""
        case _ if tag in ("del", "moveFrom") or tag.endswith("Pr"):
            return ""
    return "".join(_convert(child, is_name) for child in element)


def _run(run: Element, is_name: bool) -> str:
    text = "".join(piece.text or "" for piece in run.findall("t"))
    properties = run.find("rPr")
    if is_on(properties, "nor"):
        return f"<mtext>{escape(text)}</mtext>"
    is_name = is_name or attribute(run.find("rPr/sty")) == "p"
    tokens = []
    for digits, letters, other in _TOKEN.findall(text):
        if letters:
            tokens += [f"<mi>{name}</mi>" for name in ([letters] if is_name else letters)]
        elif other != "&":  # It marks where the rows of an array line up.
            tokens.append(f"<mn>{digits}</mn>" if digits else _operator(other))
    return "".join(tokens)


def _operator(sign: str) -> str:
    return f"<mo>{escape(sign)}</mo>" if sign else ""
