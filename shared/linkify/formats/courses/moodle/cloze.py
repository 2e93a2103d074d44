"""The gaps of a cloze question, such as `{1:MULTICHOICE:=red#Right~blue}`."""

import re

from linkify.formats.courses.moodle.text import BLANK, Text, gap

# A gap that is never closed runs to the end of the text, so that its answers are not shown.
GAP = re.compile(
    r"\{[0-9]*:(NUMERICAL|NM|SHORTANSWER\w*|SAC?|MWC?|REGEXP\w*|RXC?|MULTI\w+|M[CR][VHS]*):"
    r"((?:\\.|[^}])*+)\}?",
    re.DOTALL,
)
_NEXT_CHOICE = re.compile(r"(?<!\\)~")
_FEEDBACK = re.compile(r"(?<![\\&])(?<!&amp;)#")
_WEIGHT = re.compile(r"\s*(?:=|%-?[0-9.,]+%)?")
_ESCAPE = re.compile(r"\\([}#~])")


def hide_answers(text: Text) -> None:
    text.replace(GAP, _shown)


def _shown(match: re.Match[str]) -> str:
    if not match[1].startswith(("MULTI", "MC", "MR")):
        return BLANK
    choices = (_FEEDBACK.split(choice, maxsplit=1)[0] for choice in _NEXT_CHOICE.split(match[2]))
    return gap(_ESCAPE.sub(r"\1", _WEIGHT.sub("", choice, count=1)).strip() for choice in choices)
