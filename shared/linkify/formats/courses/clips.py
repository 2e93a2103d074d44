"""A video's transcript, cut into clips of a minute or two."""

import re
from collections.abc import Iterable, Iterator
from html import escape, unescape
from textwrap import shorten
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from linkify.formats.courses.course import Content, Part

SHORTEST, USUAL, LONGEST = 45, 80, 130
"""Seconds that a clip lasts, unless the speech ends sooner or one cue lasts longer."""
_TITLE_LENGTH = 70

# Only the tags of the formats, because a lecture may well say "a <b and b> c".
_TAG = re.compile(
    r"<rt>[^<]*|</?(?:[biuc]|em|strong|ruby|rt|v|lang|font|span)(?:\.[\w.-]+)?>|<(?:v|lang|font|span)[ .][^<>]*>"
    r"|<[\d:]+\.\d+>|\{\\[^{}]*\}|\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b]",
    re.IGNORECASE,
)
_BREAK = re.compile(r"\n|<br ?/?>|\\N\b")
_SPEAKER = re.compile(r"^(?:>>+ ?|[-–] )?(?:[A-Z][A-Z.' -]{2,30}[A-Z\d]:(?: |$))?")
_SOUND = re.compile(r"(?<!\S)\[[^\W\d_][^\W\d][^\[\]\d,=+*]{1,40}\]:?(?!\S)|[♪♫]")
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’»)]*$")


class Cue(NamedTuple):
    start: float
    """In seconds."""
    end: float
    text: str
    """As in a subtitle file, with its tags, entities and line breaks."""


def clips(cues: Iterable[Cue], place: str, url: str | None = None) -> list[Part]:
    """The parts of the video at `place`. With the video's `url`, each has a whole URL, and otherwise a path."""
    parts = []
    for run in _runs(list(_speech(cues))):
        start, text = int(run[0].start), " ".join(cue.text for cue in run)
        opening = shorten(text[: 2 * _TITLE_LENGTH], _TITLE_LENGTH, placeholder="…")
        parts.append(
            Part(
                "clip",
                f"{_clock(start)} {text[:_TITLE_LENGTH] + '…' if opening == '…' else opening}",
                f"{place}#t={start}",
                Content(text, f"<p>{escape(text)}</p>"),
                url=url_at(url, start) if url else None,
                path=None if url else f"#t={start}",
                minutes=round(max(run[-1].end - start, 1) / 60, 2),
                details={"start": run[0].start, "end": run[-1].end},
            )
        )
    return parts


def url_at(url: str, seconds: int) -> str:
    """The address at which a video starts to play so many seconds in."""
    address = urlsplit(url)
    site = ".".join((address.hostname or "").split(".")[-2:])
    if site in ("youtube.com", "youtu.be", "youtube-nocookie.com"):
        query = [pair for pair in parse_qsl(address.query) if pair[0] not in ("t", "start")]
        query.append(("start" if address.path.startswith("/embed/") else "t", str(seconds)))
        return address._replace(query=urlencode(query), fragment="").geturl()
    return address._replace(fragment=f"t={seconds}{'s' if site == 'vimeo.com' else ''}").geturl()


def _speech(cues: Iterable[Cue]) -> Iterator[Cue]:
    """The cues in order, as plain text. Rolling captions repeat the lines before, which are given once."""
    shown: list[str] = []
    shown_until = 0.0
    for cue in sorted(cues, key=lambda cue: cue.start):
        lines = list(filter(None, map(_plain, _BREAK.split(cue.text))))
        overlaps = (3, 2, 1) if cue.start - shown_until < 0.5 else ()
        repeated = next((count for count in overlaps if lines[:count] == shown[-count:]), 0)
        if new := lines[repeated:]:
            yield Cue(cue.start, max(cue.start, cue.end), " ".join(new))
        shown, shown_until = lines, cue.end


def _plain(line: str) -> str:
    spoken = _SOUND.sub("", unescape(_TAG.sub("", line)))
    return _SPEAKER.sub("", " ".join(spoken.split()))


def _runs(cues: list[Cue]) -> Iterator[list[Cue]]:
    first = 0
    while first < len(cues):
        start = cues[first].start
        if cues[-1].end - start <= LONGEST:
            yield cues[first:]
            return
        scores: dict[int, float] = {}
        for at in range(first + 1, len(cues)):
            if cues[at].start - start < SHORTEST:
                continue
            length = cues[at - 1].end - start
            if scores and (length > LONGEST or cues[-1].end - cues[at].start < SHORTEST):
                break
            scores[at] = _cut_score(cues[at - 1], cues[at]) - abs(length - USUAL) / 30
        cut = max(scores, key=scores.__getitem__, default=len(cues))
        yield cues[first:cut]
        first = cut


def _cut_score(before: Cue, after: Cue) -> float:
    """The end of a sentence is worth as much as a pause of three seconds."""
    return 3 * bool(_SENTENCE_END.search(before.text[-5:])) + min(max(after.start - before.end, 0), 6)


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"
