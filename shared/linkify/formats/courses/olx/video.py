"""A video block's address and transcript."""

import math
import re
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element

import orjson

from linkify.errors import InputError
from linkify.formats.courses.clips import Cue
from linkify.formats.courses.olx.blocks import Export
from linkify.formats.courses.subtitles import parse_cues

_TIME = re.compile(r"(?:(\d{1,3}):(\d\d?):)?(\d{1,6}(?:\.\d+)?)")


def video_url(video: Element) -> str | None:
    """Where the video itself is. Unlike the LMS's address, this can name a time."""
    if youtube := _youtube_id(video):
        return f"https://www.youtube.com/watch?v={quote(youtube, safe='')}"
    sources = [source.get("src") for source in video.findall("source")] + _json(video, "html5_sources", list)
    return next((url for url in sources if str(url).startswith(("https://", "http://"))), None)


def transcript(export: Export, video: Element, language: str) -> list[Cue]:
    """In the course's language if it has one in that, and only of the stretch that the block plays."""
    files = {one.get("language"): one.get("src") for one in video.findall("transcript")}
    files = _json(video, "transcripts", dict) | files
    for one in video.iterfind("video_asset/transcripts/transcript"):
        code = one.get("language_code")
        files.setdefault(code, f"{video.get('edx_video_id')}-{code}.{one.get('file_format')}")
    older = [f"subs_{name}.srt.sjson" for name in (video.get("sub"), _youtube_id(video)) if name]
    english = [files.get("en"), *older]
    for name in [*(english if language == "en" else [files.get(language), *english]), *files.values()]:
        if name and export.has(member := f"static/{name}"):
            read = _parse_sjson if member.endswith(".sjson") else parse_cues
            cues = read(export.text(member), export.place(member))
            start, end = _seconds(video, "start_time"), _seconds(video, "end_time") or math.inf
            return [cue for cue in cues if cue.end > start and cue.start < end]
    return []


def _parse_sjson(text: str, source: str) -> list[Cue]:
    """Open edX's older transcripts: three lists, with the times in milliseconds."""
    try:
        lists = orjson.loads(text)
        rows = zip(lists["start"], lists["end"], lists["text"], strict=False)
        return [Cue(start / 1000, end / 1000, str(words or "")) for start, end, words in rows]
    except (orjson.JSONDecodeError, KeyError, TypeError):
        raise InputError("expected JSON with the lists start, end and text", source) from None


def _youtube_id(video: Element) -> str:
    """`youtube` lists a video for each speed, such as `0.75:abc,1.00:def`."""
    speeds = dict(pair.strip().partition(":")[::2] for pair in video.get("youtube", "").split(","))
    return (video.get("youtube_id_1_0") or speeds.get("1.00") or speeds.get("1.0") or "").strip('" ')


def _json(video: Element, attribute: str, kind: type) -> Any:
    try:
        value = orjson.loads(video.get(attribute, ""))
    except orjson.JSONDecodeError:
        return kind()
    return value if isinstance(value, kind) else kind()


def _seconds(video: Element, attribute: str) -> float:
    time = _TIME.fullmatch(video.get(attribute, ""))
    hours, minutes, seconds = map(float, time.groups("0")) if time else (0, 0, 0)
    return 3600 * hours + 60 * minutes + seconds
