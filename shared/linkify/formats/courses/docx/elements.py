"""The properties of Word's elements. Tags have no namespace here, and attributes have one of two."""

from xml.etree.ElementTree import Element


def attribute(element: Element | None, name: str = "val") -> str | None:
    if element is not None:
        for key, value in element.items():
            if key.rpartition("}")[2] == name:
                return value
    return None


def setting(properties: Element | None, name: str) -> str | None:
    return None if properties is None else attribute(properties.find(name))


def is_on(properties: Element | None, name: str) -> bool:
    """A switch is on if it is there, unless its value says otherwise."""
    switch = None if properties is None else properties.find(name)
    return switch is not None and attribute(switch) not in ("0", "false", "off")


def number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 9 else default
