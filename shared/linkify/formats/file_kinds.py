"""What a file's name says: whether a course can need it, what to call it, and what to export in its place."""

import posixpath
import re
from functools import cache

from linkify.formats import registry
from linkify.formats.files import ending

ARCHIVES = (".zip", ".imscc", ".tar", ".tar.gz", ".tgz")
_IN_PACKAGES = (".xml", ".cnxml", ".qti", ".html", ".htm", ".xhtml", ".json", ".sjson", ".txt", "/tags.csv")
_AIKEN = re.compile(rb"^[B-Z][.)] [^\n]{1,1000}\nANSWER: ?[A-Z]\r?$", re.MULTILINE)

_NOUNS = {
    "images": ".png .jpg .jpeg .gif .svg .webp .bmp .tif .tiff .ico .eps .heic",
    "videos": ".mp4 .mov .webm .mkv .avi .m4v .wmv .ogv",
    "sound files": ".mp3 .wav .ogg .m4a .flac",
    "styles, scripts and fonts": ".css .scss .js .woff .woff2 .ttf .otf .eot",
    "tables (import each by itself)": ".csv .tsv .xlsx .jsonl",
    "slide decks (save them as PDF)": ".pptx .ppt .ppsx .odp .key",
    "documents in other formats (save them as .docx or PDF)": ".doc .odt .rtf .pages",
    "Moodle backups (export the questions as Moodle XML)": ".mbz",
    "archives without a course": ".zip .imscc .tar .gz .tgz",
}
_NOUN_OF = {one: noun for noun, endings in _NOUNS.items() for one in endings.split()}


@cache
def needed_endings() -> tuple[str, ...]:
    """Of a folder, only the files whose paths end so are sent. The others are sent empty, to be counted."""
    read = (one for format in registry.courses() if format.course for one in format.course.endings)
    return tuple(dict.fromkeys((*read, *_IN_PACKAGES, *ARCHIVES)))


def plural_noun(name: str) -> str:
    """Such as "images" or ".py files"."""
    end = ending(name)
    return _NOUN_OF.get(end) or (f"{end} files" if end[1:].isalnum() and len(end) < 8 else "other files")


def advice(name: str, head: bytes, members: list[str]) -> str | None:
    """What to bring instead of a common kind of file that Linkify does not read."""
    end, names = ending(name), set(map(posixpath.basename, members))
    if end == ".mbz" or "moodle_backup.xml" in names:
        return (
            "this is a Moodle backup. Export the question bank as Moodle XML (Question bank, Export), and"
            " download the course's documents as files"
        )
    if ".bb-package-info" in names or {"imsmanifest.xml", "res00001.dat"} <= names:
        return "this is Blackboard's own package. Export the course as a Common Cartridge, or its tests as QTI 2.1"
    if end in (".pptx", ".ppt", ".ppsx", ".odp", ".key") or "ppt/presentation.xml" in members:
        return "this is a slide deck. Save it as PDF"
    if end in (".doc", ".odt", ".rtf", ".pages") or head.startswith(b"{\\rtf"):
        return "this word processor's format is not read. Save the document as .docx or PDF"
    if end == ".txt" and _AIKEN.search(head):
        return (
            "these questions are in the Aiken format. Import them into Moodle, and export them as Moodle XML"
        )
    if end in (".7z", ".rar", ".bz2", ".xz", ".zst"):
        return "this kind of archive is not read. Unpack it and import the folder, or pack it as a zip"
    if _NOUN_OF.get(end) in ("videos", "sound files"):
        return "this is a recording. Import its subtitles, as SRT or WebVTT"
    return None
