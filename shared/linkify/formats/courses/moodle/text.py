"""Moodle's text formats, languages and placeholders, as the HTML that a student would see."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable
from html import escape
from itertools import groupby

from linkify.formats.courses.markdown_html import markdown_html

BLANK = "_____"
AUTO = "moodle_auto_format"

# Private-use characters stand for a placeholder's HTML while the text around it is converted.
_SLOT = re.compile("\uf8f0([0-9]{1,9})\uf8f1")
_MATHS_DELIMITER = re.compile(r"\\\\|\\[()\[\]]|\$\$|\\(?:begin|end)\{(?:equation|align|eqnarray)\*?\}")
_STRAY_LESS_THAN = re.compile(r"<(?!/?[a-zA-Z][\w:-]*(?:\s[^<>]*)?/?>|!--)")
# A line end is a break unless it is in a tag or beside a block's.
_LINE_BREAK = re.compile(
    r"\n*+</?(?:p|div|br|h[1-6]|[ou]l|li|t(?:able|head|body|[rdh]))\b[^<>]*>\n*|<[^<>]*>|(\n+)"
)
_LANGUAGE_MARK = re.compile(
    r"<(?:span|lang)\b[^<>]*>|</(?:span|lang)>|\{mlang\b[^{}]*\}|\[\[\s*(?:/\s*)?lang\b[^\[\]]*\]\]"
)
_LANGUAGE = re.compile(r"""(?:\blang\s*=\s*["']|\{mlang\s+|\bcode\s*=\s*["'])(\w+)""")
_ARITHMETIC = re.compile(r"[A-Za-z0-9\s.,+\-*/^()=]*")
_SET = re.compile(r"set\(([^()]*)\)")
_LONG_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]+")


class Text:
    """A text in one of Moodle's formats, whose placeholders are replaced before it becomes HTML."""

    def __init__(self, text: str, format: str) -> None:
        self.format = format.strip()
        self._slots: list[str] = []
        self.set(text)

    def set(self, text: str) -> None:
        self.text = one_language(text.strip())

    def slot(self, html: str) -> str:
        """What to put in the text, so that this HTML comes out there whatever the format."""
        self._slots.append(html)
        return f"\uf8f0{len(self._slots) - 1}\uf8f1"

    def replace(self, pattern: re.Pattern[str], html: Callable[[re.Match[str]], str]) -> None:
        self.text = pattern.sub(lambda match: self.slot(html(match)), self.text)

    def replace_variables(
        self,
        pattern: re.Pattern[str],
        known: Callable[[re.Match[str]], bool] = bool,
        fixed: dict[str, str] | None = None,
    ) -> None:
        """Shows a value that Moodle would compute as its name or formula, which is the pattern's last group.

        `fixed` has the values of names that are the same for every student.
        """
        in_maths = _maths_test(self.text)

        def shown(match: re.Match[str]) -> str:
            expression = match[match.lastindex or 0].strip()
            if not known(match):
                return match[0]
            expression = (fixed or {}).get(expression, expression)
            before = "".join(match.string[max(0, match.start() - 40) : match.start()].split())
            # "Let A = {A}" would otherwise read "Let A = A".
            latex = r"\ldots" if before.endswith(f"{expression}=") else _latex(expression)
            return self.slot(f"{{{latex}}}" if in_maths(match.start()) else rf"\({latex}\)")

        self.text = pattern.sub(shown, self.text)

    def html(self) -> str:
        html = _converted(self.text, self.format)
        if not self._slots:
            return html
        slots = {str(number): slot for number, slot in enumerate(self._slots)}
        return _SLOT.sub(lambda match: slots.get(match[1], ""), html)


def inline_html(text: Text) -> str:
    """Without the paragraph that editors and Markdown put around a short text."""
    html = text.html().strip()
    if html.startswith(("<p>", "<p ")) and html.endswith("</p>") and html.count("</p>") == 1:
        return html[html.index(">") + 1 : -len("</p>")]
    return html


def in_order(choices: Iterable[str]) -> list[str]:
    """Sorted, since authors tend to write the right choice first and let Moodle shuffle."""
    return sorted(set(choices), key=lambda choice: (choice.casefold(), choice))


def listed(choices: Iterable[str]) -> str:
    items = "".join(f"<li>{choice}</li>" for choice in choices if choice)
    return f"<ul>{items}</ul>" if items else ""


def gap(choices: Iterable[str]) -> str:
    """A gap in a sentence, with its choices if it has any."""
    shown = " | ".join(filter(None, in_order(choices)))
    return f"[{shown}]" if shown else BLANK


def matching(pairs: list[tuple[str, str]]) -> str:
    return listed(prompt for prompt, _ in pairs) + listed(in_order(answer for _, answer in pairs))


def one_language(text: str) -> str:
    """Of a text in several languages, the English, or else the first."""
    if "lang" not in text:
        return text
    pieces: list[tuple[str | None, str]] = []
    language, depth, position = None, 0, 0
    for mark in _LANGUAGE_MARK.finditer(text):
        tag = mark[0]
        named = _LANGUAGE.search(tag) if "multilang" in tag or not tag.startswith("<span") else None
        if language is None and not named:
            continue
        if language is not None and tag.startswith("<span"):
            depth += 1
        elif depth and tag == "</span>":
            depth -= 1
        else:
            pieces.append((language, text[position : mark.start()]))
            language, depth, position = named[1].lower().split("_")[0] if named else None, 0, mark.end()
    pieces.append((language, text[position:]))
    kept = []
    # Versions that only space or a line break separates are translations of each other.
    for _, run in groupby(pieces, lambda piece: bool(piece[0]) or piece[1].strip() in ("", "<br>", "<br />")):
        versions = list(run)
        languages = [language for language, _ in versions if language]
        chosen = next((one for one in ("en", "other", *languages) if one in languages), None)
        kept += [piece for language, piece in versions if language in (None, chosen)]
    return "".join(kept).strip()


def _converted(text: str, format: str) -> str:
    if format == "markdown":
        return markdown_html(text)
    if format == "plain_text":
        text = escape(text, quote=False)
    elif format == AUTO:
        text = _STRAY_LESS_THAN.sub("&lt;", text)
    else:
        return text
    if "\n" not in text:
        return text
    in_maths = _maths_test(text)
    return _LINE_BREAK.sub(
        lambda match: "<br>" if match[1] and not in_maths(match.start()) else match[0], text
    )


def _maths_test(text: str) -> Callable[[int], bool]:
    """Tells whether a position is between LaTeX's delimiters."""
    positions, depths = [0], [0]
    for match in _MATHS_DELIMITER.finditer(text):
        if (mark := match[0]) != "\\\\":
            opens = not depths[-1] if mark == "$$" else mark.startswith((r"\(", r"\[", r"\begin"))
            positions.append(match.start())
            depths.append(depths[-1] + 1 if opens else max(0, depths[-1] - 1))
    return lambda position: depths[bisect(positions, position) - 1] > 0


def _latex(expression: str) -> str:
    expression = expression.replace("{", "").replace("}", "")
    if (members := _SET.fullmatch(expression)) and _ARITHMETIC.fullmatch(members[1]):
        return rf"\{{{_latex(members[1])}\}}"
    if _ARITHMETIC.fullmatch(expression):
        return _LONG_NAME.sub(r"\\mathit{\g<0>}", expression).replace("*", r"\cdot ")
    words = re.sub(r"[\\$%#&_^~\s]+", " ", expression).strip()
    return rf"\text{{{escape(words, quote=False)}}}"
