"""XML from anyone: no entities, no DTD, nothing fetched, and a limit on nesting."""

import re
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from linkify import limits
from linkify.errors import InputError, LimitError

_MALFORMED = "the XML is broken or cut off"
_LATE_DECLARATION = re.compile(rb"\A([^\s<]{0,3})(\s++)(<\?xml\s[^>]*>)")


def parse_xml(data: bytes, source: str, namespaces: bool = True) -> Element:
    """Tags and attributes are `namespace}name`, without the opening brace of ElementTree.

    Without `namespaces` they are as written, and a prefix need not be declared.
    """
    builder, parser, depth = (
        TreeBuilder(),
        expat.ParserCreate(namespace_separator="}" if namespaces else None),
        0,
    )

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > limits.NESTING:
            raise LimitError(
                f"elements are nested over {limits.NESTING} deep", source, parser.CurrentLineNumber
            )
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def entity(name: str, *_: object) -> NoReturn:
        raise InputError(
            f"the XML entity {name!r} is not allowed; write its text out", source, parser.CurrentLineNumber
        )

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = (
        start,
        end,
        builder.data,
    )
    parser.EntityDeclHandler = parser.SkippedEntityHandler = entity
    try:
        # Blank lines before the declaration go after it, so that errors still name the right line.
        parser.Parse(_LATE_DECLARATION.sub(rb"\1\3\2", data), True)
    except expat.ExpatError as error:
        raise InputError(f"{_MALFORMED}: {expat.ErrorString(error.code)}", source, error.lineno) from None
    except (LookupError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"the XML cannot be read: {error}", source) from None
    return builder.close()


def broken_rule(start: bytes) -> InputError | None:
    """Why XML that starts so would be refused even if it were well formed: its entities or its nesting."""
    try:
        parse_xml(start, "")
    except InputError as error:
        if not error.cause.startswith(_MALFORMED):
            return error
    return None
