"""Which modules, categories and headings name a topic, and so become concepts."""

import re
from collections import Counter

from linkify.formats.courses.outline import Entry
from linkify.names.labels import normal_label

_MOST_REPEATS = 2
"""A heading that a course has more often, such as "Try it", is part of its layout."""
_NO_TOPIC = re.compile(
    r"top|default|default for .*|\$\w+\$|untitled.*|unfiled questions|imported questions"
    r"|(?:module|category|page|pages|section|subsection|unit|text|raw html|html)"
    r"|(?:pages?|slides?) [\d\u2013-]+"
    r"|(?:table of )?contents|index|introduction|overview|summary|conclusions?|references|bibliography"
    r"|glossary|further reading|see also|acknowledge?ments|licen[cs]e|(?:learning )?objectives|key ?points"
    r"|welcome|prerequisites|duration|target audience|suggested reading|learn more"
    r"|(?:multiple[ -]choice|true[ /]false|matching|numerical|short answer|essay) questions?"
    r"|(?:exercises?|solutions?|examples?|questions?|answers?|notes?)(?: [\d.]+)?|[\W\d_]*"
)
_NUMBER = re.compile(r"\d+(?:\.\d+)*\.? ")


def topics(entries: list[Entry]) -> set[Entry]:
    labels = {entry: normal_label(entry.title) for entry in entries if _is_heading(entry)}
    uses = Counter(labels.values())
    found, above = set(), dict[Entry, str]()
    for entry in entries[1:]:
        above[entry], label = above.get(entry.wholes[0], ""), labels.get(entry, "")
        bare = _without_number(label)
        # A page often opens with a heading that repeats its title.
        if uses[label] <= _MOST_REPEATS and bare != above[entry] and not _NO_TOPIC.fullmatch(bare):
            above[entry] = bare
            found.add(entry)
    return found


def _without_number(label: str) -> str:
    number = _NUMBER.match(label)
    return label[number.end() :] if number else label


def _is_heading(entry: Entry) -> bool:
    """A page's title is a heading if the page has sections, or is a document that stands by itself."""
    if entry.kind == "page":
        stands_alone = not entry.wholes[0].parts and "type" not in entry.parts[0].details
        return stands_alone or any(part.kind == "section" for part in entry.parts[0].parts)
    return entry.kind in ("module", "category", "section")
