"""What the titles in PDFs and Word documents are worth."""

import re
from pathlib import PurePosixPath

# What programs store when the author gave no title.
_PLACEHOLDER = re.compile(
    r"^(?:microsoft \w+ - |(?:untitled|no title|title|document|word document|powerpoint presentation|slide"
    r"|presentation)[ -]?\d*$)|\.(?:docx?|pptx?|pdf|dvi|tex|indd|odt|rtf|qxd|qxp)$|^\W*$",
    re.IGNORECASE,
)
_NAVIGATION = frozenset(("contents", "table of contents", "list of figures", "list of tables"))


def stored_title(title: str, name: str) -> str:
    """The title in a file's properties, or else the file's name."""
    title = " ".join(title.split())
    return PurePosixPath(name).stem if _PLACEHOLDER.search(title) else title


def is_navigation(title: str) -> bool:
    return title.casefold() in _NAVIGATION
