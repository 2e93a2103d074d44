"""An export's outline as a course's parts."""

import re
from xml.etree.ElementTree import Element

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.courses.clips import clips
from linkify.formats.courses.content import from_html
from linkify.formats.courses.course import Course, Kind, Part
from linkify.formats.courses.headings import fill_page
from linkify.formats.courses.olx.blocks import Block, Export
from linkify.formats.courses.olx.problem import inner_html, problem_html, response_types
from linkify.formats.courses.olx.tags import TagsFile, keys_by_value
from linkify.formats.courses.olx.video import transcript, video_url
from linkify.formats.standards.text import shorten

_MODULES = {
    "chapter": "Section",
    **dict.fromkeys(("sequential", "problemset", "videosequence"), "Subsection"),
    **dict.fromkeys(("vertical", "unit"), "Unit"),
}
"""With Studio's names for them."""
_WRAPPERS = {"library_content", "itembank", "split_test", "conditional", "randomize", "wrapper"}
"""These choose which of their blocks a learner gets. All the blocks are read, as parts of the unit."""
_LEAVES: dict[str, Kind] = {"html": "page", "problem": "exercise", "video": "video", "videoalpha": "video"}
_NOT_BLOCKS = {"wiki", "textbook", "show", "meta"}
_OTHERS = {
    "lti": "LTI links",
    "lti_consumer": "LTI links",
    "discussion": "discussions",
    "openassessment": "open response assessments",
}
_DEFAULT_TITLES = {"", "Text", "Raw HTML", "Video", "Problem", "Blank Problem", "Blank Advanced Problem"}
_DEFAULT_TITLES |= {"Multiple Choice", "Checkboxes", "Dropdown", "Numerical Input", "Text Input"}
_DEFAULT_TITLES |= {"Single select", "Multi-select", "Numerical input", "Text input"}
_TITLE_LENGTH = 80
_IMAGE = re.compile(r"\[[^\]]*\]")
"""How an image stands in a text."""
_DELIMITERS = {"[mathjaxinline]": r"\(", "[/mathjaxinline]": r"\)", "[mathjax]": r"\[", "[/mathjax]": r"\]"}
_DELIMITER = re.compile("|".join(map(re.escape, _DELIMITERS)))


class OutlineReader:
    def __init__(self, export: Export) -> None:
        self.export = export
        self.course = Course(id=export.key)
        self.blocks: dict[str, Block] = {}
        """The block of every part, by its place. A clip or section has that of its video or page."""
        self._tags, self._keys = TagsFile(export), keys_by_value(export)
        self._language = "en"
        self._seen: set[tuple[str, str | None]] = set()
        self._ids: set[str] = set()
        self._videos: set[str | None] = set()

    def read(self) -> Course:
        export, course = self.export, self.course
        root = export.block(export.root)
        if root is None:
            cause = f"it points to course/{export.root.get('url_name')}.xml, which is missing"
            raise InputError(f"{cause}; import the whole export", export.place("course.xml"))
        self._language = root.element.get("language") or "en"
        course.title, course.parts = root.title or None, self._children(root, (), "")
        outside = export.under("tabs/") + export.under("info/") + export.under("about/overview")
        course.left_out["unpublished drafts of units"] += len(export.under("drafts/vertical/"))
        course.left_out["pages outside the outline"] += sum(name.endswith(".html") for name in outside)
        course.left_out = +course.left_out
        return course

    def _children(self, parent: Block, above: tuple[Block, ...], unit: str) -> list[Part]:
        """`unit` is the title of the nearest module."""
        if len(above) >= limits.NESTING:
            raise LimitError(f"blocks are nested over {limits.NESTING} deep", self.export.files.source)
        above = (*above, parent)
        children = (child for child in parent.element if child.tag not in _NOT_BLOCKS)
        return [part for child in children for part in self._parts(child, above, unit)]

    def _parts(self, element: Element, above: tuple[Block, ...], unit: str) -> list[Part]:
        block = self._wanted(element, above)
        if block is None:
            return []
        is_group = block.type == "vertical" and (above[-1].type == "vertical" or above[-1].type in _WRAPPERS)
        if block.type in _WRAPPERS or is_group:
            return self._children(block, above, unit)
        part = self._part(block)
        if part.kind == "module":
            part.title = block.title or unit or _MODULES[block.type]
            part.parts = self._children(block, above, part.title)
            return [part]
        if part.kind == "video":
            self._add_clips(part, block)
        elif part.kind == "exercise":
            part.content = from_html(_with_usual_delimiters(problem_html(block.element)))
            part.details = {"type": ", ".join(types)} if (types := response_types(block.element)) else {}
        elif (html := self._page_html(block)) is None:
            self.course.left_out["blocks whose files are missing"] += 1
            return []
        else:
            fill_page(part, _with_usual_delimiters(html))
        if not part.title:
            lines = part.content.text.split("\n")
            opening = shorten(next((line for line in lines if not _IMAGE.fullmatch(line)), ""), _TITLE_LENGTH)
            first_section = part.parts[0].title if part.kind == "page" and part.parts else ""
            part.title = opening or first_section or unit or block.title or block.type
        self.blocks |= {inner.place: block for inner in Course(part.parts).walk()}
        return [part]

    def _wanted(self, element: Element, above: tuple[Block, ...]) -> Block | None:
        """The element's block, unless it is left out."""
        kind, name = key = element.tag, element.get("url_name")
        if kind not in _MODULES and kind not in _WRAPPERS and kind not in _LEAVES:
            reason = _OTHERS.get(kind, f"{kind[:40]} blocks")
        elif name and key in self._seen:
            if any((block.type, block.name) == key for block in above):
                raise InputError(f"the {kind} {name[:80]!r} contains itself", self.export.files.source)
            reason = "repeats of a block"
        else:
            self._seen.add(key)
            block = self.export.block(element)
            if block and not block.staff_only:
                return block
            reason = (
                "staff-only blocks, with all that is in them" if block else "blocks whose files are missing"
            )
        self.course.left_out[reason] += 1
        return None

    def _part(self, block: Block) -> Part:
        place = f"{self.export.folder}{block.type}/{block.name or f'#{len(self.blocks)}'}"
        title = "" if block.title in _DEFAULT_TITLES else block.title
        part = Part(_LEAVES.get(block.type, "module"), title, place, path=self.export.path(block))
        if block.name:
            # Blocks of different types may share a name.
            part.id = f"{block.type}@{block.name}" if block.name in self._ids else block.name
            self._ids.add(block.name)
            part.tags = [self._keys.get(value, value) for value in self._tags.of(block)]
        self.blocks[place] = block
        return part

    def _page_html(self, block: Block) -> str | None:
        filename = block.element.get("filename")
        if filename is None:
            return inner_html(block.element)
        folder = (block.name or "").rpartition(":")[0].replace(":", "/")
        stem = filename.removesuffix(".html")
        names = (f"html/{folder}/{stem}.html", f"html/{stem}.html")
        return next((self.export.text(name) for name in names if self.export.has(name)), None)

    def _add_clips(self, video: Part, block: Block) -> None:
        cues = transcript(self.export, block.element, self._language)
        if not cues:
            return
        # Two blocks may play one video, and two clips cannot have one URL.
        url = video_url(block.element)
        video.parts = clips(cues, video.place, None if url in self._videos else url)
        self._videos.add(url)
        video.minutes = round((max(cue.end for cue in cues) - min(cue.start for cue in cues)) / 60, 2)
        for clip in video.parts:
            clip.path = video.path + clip.path if video.path and clip.path else None


def _with_usual_delimiters(html: str) -> str:
    return _DELIMITER.sub(lambda delimiter: _DELIMITERS[delimiter[0]], html)
