"""SubRip (SRT) and WebVTT. Each file is one video."""

import re
from pathlib import PurePosixPath
from urllib.parse import quote

from linkify.errors import InputError
from linkify.formats.courses.clips import Cue, clips
from linkify.formats.courses.course import Course, Part
from linkify.formats.files import Files, ending
from linkify.tables.cells import shown

_TIME = r"(?:(\d{1,4}):)?(\d{1,3}):(\d{1,2})(?:[.,](\d{1,9}))?"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*(?:--|–|—) ?>[ \t]*{_TIME}(?:[ \t].*)?$", re.MULTILINE)
_BROKEN_TIMING = re.compile(r"^[ \t]*-?\w{1,4}:\w+.{0,20}--> *-?\w+:.*", re.MULTILINE)
_NOT_A_CUE = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")


def recognise(files: Files) -> list[str]:
    return [name for name in files.names if ending(name) in (".srt", ".vtt")]


def read(files: Files, names: list[str]) -> Course:
    course = Course()
    for name in names:
        cues = parse_cues(files.text(name), files.place(name))
        if not (parts := clips(cues, name)):
            cause = "it has no speech under a line of times such as 00:00:01,000 --> 00:00:04,000"
            raise InputError(cause, files.place(name))
        # The base URL is that of a lone file's video, or that of a folder of videos.
        path = quote(name.rpartition(".")[0]) if files.stored else ""
        for clip in parts:
            clip.path = f"{path}{clip.path}"
        minutes = round(max(cue.end for cue in cues) / 60, 2)
        title = PurePosixPath(name).stem
        course.parts.append(Part("video", title, name, path=path, minutes=minutes, parts=parts))
    return course


def parse_cues(text: str, source: str) -> list[Cue]:
    """Reads either format. A cue runs to the next line of times, so numbers and empty lines may be missing."""
    text = "\n".join(text.splitlines())
    for line in _BROKEN_TIMING.finditer(text):
        if not _TIMING.match(line[0]):
            cause = f"{shown(line[0])} is not a start and an end such as 00:00:01,000 --> 00:00:04,000"
            raise InputError(cause, source, text.count("\n", 0, line.start()) + 1)
    is_vtt = text.lstrip().startswith("WEBVTT")
    timings, cues = list(_TIMING.finditer(text)), []
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        lines = text[timing.end() : following.start() - 1 if following else None].split("\n")
        if following and len(lines) > 1:
            is_identifier = is_vtt and len(lines) > 2 and not lines[-2]
            if is_identifier or lines[-1].strip().isdecimal():
                lines.pop()
        first, *blocks = "\n".join(lines).split("\n\n")
        body = "\n".join([first, *(block for block in blocks if not _NOT_A_CUE.match(block.lstrip()))])
        cues.append(Cue(_seconds(*timing.group(1, 2, 3, 4)), _seconds(*timing.group(5, 6, 7, 8)), body))
    return cues


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return round(3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}"), 3)
