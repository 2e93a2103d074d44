"""Keys, the short codes that teachers type, and grades."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from urllib.parse import quote, unquote

from linkify import limits
from linkify.formats.standards.text import as_uuid, clean, slug

_MADE_KEY_LENGTH = 90
"""With a number after it, such a key still fits in 100 characters, the least that any format allows."""

_PUBLISHER = re.compile(
    r"^(?:(?i:CCSS\.(?:Math\.(?:Content\.|Practice\.)?|ELA-Literacy\.)?)|[A-Z]{2,}\.(?:[A-Z][a-z]{2,}\.)+)"
)
_SUB_STANDARD = re.compile(r"[. (]*[a-z]\)?")
"""What a sub-standard's key adds to its standard's, as the `b` of `8.EE.C.8b`."""
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=\.)(\d+)([a-z])$", r"\1.\2"),  # 1.NBT.B.2a, 1.NBT.B.2.a
        (r"(?<=\.)(\d+)\.([a-z])$", r"\1\2"),
        (r"^HS\.?([A-Z])[.-](?=[A-Z])", r"HS.\1-"),  # HSA-APR, HS.A-APR, HSA.APR, A-APR
        (r"^HS\.?([A-Z])[.-](?=[A-Z])", r"HS\1-"),
        (r"^HS\.?([A-Z])[.-](?=[A-Z])", r"HS\1."),
        (r"^HS\.?([A-Z])[.-](?=[A-Z])", r"\1-"),
        (r"^((?:K|\d|[A-Z])[.-][A-Z]+)\.[A-Z](?=\.\d)", r"\1"),  # 1.G.1, without the cluster
        (r"^MP(?=\d)", "MP."),
    ]
]

CODE = re.compile(r"[A-Z0-9]+(?:[.-][A-Z0-9]+)+(?:\.?[a-z])?")
"""A key such as `A-REI.B.4a`."""
GRADES = ["PK", "KG", *(f"{number:02}" for number in range(1, 13))]
HIGH_SCHOOL = GRADES[-4:]
_GRADE = r"(?:PK|KG?|1[0-2]|0?[1-9])"
_GRADE_IN_CODE = re.compile(
    rf"({_GRADE}(?:-{_GRADE})?|MS(?=-)|HS)[.-][A-Z]|(HS)[A-Z][.-]|[A-Z]+\.({_GRADE}(?:-{_GRADE})?)\.\w"
)
_NAMED_GRADES = {"K": "KG", "0": "KG", "00": "KG", "KINDERGARTEN": "KG", "PREK": "PK"}
_BANDS = {"HS": "9-12", "HIGHSCHOOL": "9-12", "MS": "6-8"}


def is_key(code: str) -> bool:
    """Whether it can be a key, and the end of a concept's URL."""
    room = limits.URL_LENGTH - limits.NAME_LENGTH - len("/concepts//")
    fits = len(code) <= limits.KEY_LENGTH and len(quote(code, safe="")) <= room
    return fits and code not in ("", ".", "..") and "\n" not in code and "\t" not in code


def make_keys(codes: Sequence[str], labels: Sequence[str], parents: Sequence[int | None]) -> list[str]:
    """For concepts in tree order. The first with a code has it as its key. The others are named by their
    label, after their code or, if the label is not theirs alone, after their parent's key."""
    first: dict[str, int] = {}
    for at, code in enumerate(codes):
        if is_key(code):
            first.setdefault(code, at)
    words = {at: slug(labels[at]) or "item" for at, code in enumerate(codes) if first.get(code) != at}
    uses, taken = Counter(words.values()), {code.casefold() for code in first}
    numbers: dict[str, count[int]] = {}
    keys = list(codes)
    for at, word in words.items():
        stem, parent = word, parents[at]
        if codes[at] in first:
            stem = f"{codes[at]}-{word}"
        elif parent is not None and (uses[word] > 1 or word in taken):
            stem = f"{keys[parent]}.{word}"
        key = stem = stem[:_MADE_KEY_LENGTH].strip()
        while key.casefold() in taken:
            key = f"{stem}-{next(numbers.setdefault(stem, count(2)))}"
        taken.add(key.casefold())
        keys[at] = key
    return keys


def without_publisher(code: str) -> str:
    """`6.RP.A.1` for `CCSS.Math.Content.6.RP.A.1`."""
    return _PUBLISHER.sub("", code)


def code_in(key: str) -> str:
    """A standard's code as teachers write it, or nothing if the key is no code."""
    return code if CODE.fullmatch(code := without_publisher(key)) else ""


def is_sub_standard(part: str, whole: str) -> bool:
    return whole[-1].isdigit() and part.startswith(whole) and bool(_SUB_STANDARD.fullmatch(part, len(whole)))


def short_codes(code: str) -> list[str]:
    """The other ways in which a code is written, the most usual first."""
    forms = [without_publisher(code)]
    for pattern, replacement in _SPELLINGS:
        forms += [other for form in forms if (other := pattern.sub(replacement, form)) not in forms]
    return [form for form in dict.fromkeys(forms) if form != code]


def natural(code: str) -> list[tuple[int, int, str]]:
    """Sorts 2 before 10, and kindergarten before both."""
    parts = re.findall(r"\d{1,18}|[^\W\d]+", re.sub(r"\bK(?=[.-])", "0", code))
    return [(0, int(part), "") if part.isdecimal() else (1, 0, part.casefold()) for part in parts]


def guid(vocabulary: str, key: str, length: int) -> str:
    """A key for a system that cannot take it as it is. `key_in` gives it back, unless it was too long."""
    escaped = re.sub(r"[\s%,;<>&]", lambda sign: quote(sign[0]), key)
    forms = (f"linkify:{vocabulary}:{escaped}", f"linkify::{escaped}")
    return next((form for form in forms if len(form) <= length), as_uuid(forms[0]))


def key_in(identifier: str) -> str:
    ours = re.fullmatch(r"linkify:[\w.-]*:(.+)", identifier)
    return clean(unquote(ours[1])) if ours else identifier


def as_grades(levels: Iterable[str]) -> list[str]:
    """`3`, `Grade 3`, `K-2` or `09,10` as CASE writes them. A level that is no grade stays as it is."""
    grades = []
    for level in levels:
        for part in filter(None, map(str.strip, re.split(r"[,;|]|(?<=^\d\d)\.|(?<=^\d)\.(?=\d\d)", level))):
            word = re.sub(r"GRADES?|(?<=\d)(?:ST|ND|RD|TH|\.0+$)|(?<=PRE)-|\s", "", part.upper())
            ends = [_NAMED_GRADES.get(end, end.zfill(2)) for end in re.split("[-–]", _BANDS.get(word, word))]
            span = word and len(ends) <= 2 and set(ends) <= set(GRADES) and not word.startswith("-")
            grades += (span and GRADES[GRADES.index(ends[0]) : GRADES.index(ends[-1]) + 1]) or [part]
    return list(dict.fromkeys(grades))


def grades_in(code: str) -> list[str]:
    """The grades that a code such as `3.NF.A.1`, `RL.9-10.2` or `MS-PS1-1` tells."""
    told = _GRADE_IN_CODE.match(without_publisher(code))
    return as_grades(filter(None, told.groups())) if told else []


def grades_of(concepts: Sequence[tuple[str, list[str]]]) -> list[list[str]]:
    """Each concept's grades, from its key and those that its file gives. With none given, its code tells them.

    Some files give only the first grade of high school: the Common Core has `09` for all of `HSA-APR.A.1` and its like.
    """
    found = [given or grades_in(key) for key, given in concepts]
    later = set(HIGH_SCHOOL[1:])
    if any(later.intersection(given) for _, given in concepts):
        return found
    told = (grades_in(key) for key, given in concepts if given == HIGH_SCHOOL[:1])
    if {tuple(grades) for grades in told if grades} != {tuple(HIGH_SCHOOL)}:
        return found
    return [[*HIGH_SCHOOL] if grades == HIGH_SCHOOL[:1] else grades for grades in found]
