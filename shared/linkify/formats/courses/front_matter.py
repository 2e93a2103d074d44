"""The YAML or TOML at the top of a Markdown file: reading it, and adding tags to it."""

import json
import re
import tomllib
from dataclasses import dataclass, field

import yaml

from linkify import limits
from linkify.errors import InputError, LimitError

_OPENING = re.compile(r"\s*?^(---|\+\+\+)[ \t]*(?:\r\n?|\n)", re.MULTILINE)
_CLOSING = re.compile(r"(?<=[\r\n])(---|\.\.\.|\+\+\+)[ \t]*(?:\r\n?|\n|\Z)")
_HAS_KEYS = re.compile(r"(?:\s*+#[^\r\n]*+)*+\s*+(?:[\w\"'-]++(?: [\w\"'-]++)?[ \t]*(?::(?:\s|\Z)|=)|\{|\Z)")
_LINE_END = re.compile(r"\r\n?|\n")
_PLAIN = re.compile(r"[^\W\d_][\w./-]*(?: [\w./-]+)*")
_YAML_WORDS = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
_TOML_TAGS = re.compile(r"^[ \t]*tags[ \t]*=[ \t]*\[", re.MULTILINE)


@dataclass
class FrontMatter:
    start: int = 0
    end: int = 0
    """Of the lines between the fences."""
    body: int = 0
    """Where the Markdown starts."""
    is_toml: bool = False
    values: dict[str, str] = field(default_factory=dict)
    """Those that are single, as they were written: `8.10` stays "8.10"."""
    tags: list[str] = field(default_factory=list)
    root: yaml.MappingNode | None = None


def front_matter(text: str) -> FrontMatter:
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return FrontMatter()
    found = FrontMatter(opening.end(), closing.start(), closing.end(), opening[1] == "+++")
    source = text[found.start : found.end]
    if not _HAS_KEYS.match(source):
        return FrontMatter()  # Text between two rules.
    if len(source) > limits.FRONT_MATTER_LENGTH:
        raise LimitError(f"the front matter has over {limits.FRONT_MATTER_LENGTH:,} characters")
    try:
        (_read_toml if found.is_toml else _read_yaml)(source, found)
    except yaml.MarkedYAMLError as error:
        line = (
            len(text[: found.start].splitlines()) + 1 + (error.problem_mark.line if error.problem_mark else 0)
        )
        raise InputError(f"the front matter is not valid YAML: {error.problem}", line=line) from None
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"the front matter cannot be read: {error}") from None
    except RecursionError:
        raise LimitError("the front matter is nested too deep") from None
    return found


def _read_toml(source: str, found: FrontMatter) -> None:
    table = tomllib.loads(source)
    found.values = {key: str(value) for key, value in table.items() if isinstance(value, str | int)}
    found.tags = list(map(str, tags)) if isinstance(tags := table.get("tags"), list) else []


def _read_yaml(source: str, found: FrontMatter) -> None:
    """Composing builds no objects and expands no aliases."""
    root = yaml.compose(source, yaml.SafeLoader)
    if not isinstance(root, yaml.MappingNode):
        return
    found.root = root
    for key, value in root.value:
        if isinstance(key.value, str) and _is_text(value):
            found.values[key.value.lower()] = value.value
        if key.value == "tags":
            items = value.value if isinstance(value, yaml.SequenceNode) else []
            found.tags = [item.value for item in items if _is_text(item)]
            if _is_text(value):
                # Jekyll, whose pages name a layout, splits at spaces.
                is_jekyll = "," not in value.value and any(one.value == "layout" for one, _ in root.value)
                found.tags = [
                    tag.strip() for tag in value.value.split(" " if is_jekyll else ",") if tag.strip()
                ]


def _is_text(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null")


def with_tags(text: str, tags: list[str]) -> str:
    """The file with those of `tags` that it lacks. Nothing else in it changes."""
    found = front_matter(text)
    known = {tag.casefold() for tag in found.tags}
    new = [tag for tag in dict.fromkeys(tags) if tag.casefold() not in known]
    if not new:
        return text
    newline = line_end[0] if (line_end := _LINE_END.search(text)) else "\n"
    if not found.body:
        return f"---{newline}tags:{_block(new, '  ', newline)}{newline}---{newline}{text}"
    source = text[found.start : found.end]
    changed = _toml_with(source, new, newline) if found.is_toml else _yaml_with(source, found, new, newline)
    result = text[: found.start] + changed + text[found.end :]
    try:
        is_right = sorted(front_matter(result).tags) == sorted(found.tags + new)
    except InputError:
        is_right = False
    if not is_right:
        raise InputError(
            "tags cannot be added to the `tags` in this front matter; write them as a plain list"
        )
    return result


def _quoted(tag: str) -> str:
    return json.dumps(tag, ensure_ascii=not tag.isprintable())


def _scalar(tag: str) -> str:
    return tag if _PLAIN.fullmatch(tag) and tag.lower() not in _YAML_WORDS else _quoted(tag)


def _block(tags: list[str], indent: str, newline: str) -> str:
    return "".join(f"{newline}{indent}- {_scalar(tag)}" for tag in tags)


def _toml_with(source: str, new: list[str], newline: str) -> str:
    items = ", ".join(map(_quoted, new))
    if not (found := _TOML_TAGS.search(source)):
        return f"tags = [{items}]{newline}{source}"  # At the end, it could fall into a table.
    after = source[found.end() :]
    return source[: found.end()] + items + ("" if after.lstrip().startswith("]") else ", ") + after


def _yaml_with(source: str, found: FrontMatter, new: list[str], newline: str) -> str:
    def inserted(at: int, addition: str) -> str:
        return source[:at] + addition + source[at:]

    def end_of_line(at: int) -> int:
        line_end = _LINE_END.search(source, at)
        return line_end.start() if line_end else len(source)

    root, items = found.root, ", ".join(map(_scalar, new))
    pairs = [(key, value) for key, value in (root.value if root else ()) if key.value == "tags"]
    if not pairs and root and root.flow_style:
        return inserted(root.start_mark.index + 1, f'"tags": [{", ".join(map(_quoted, new))}], ')
    margin = " " * root.start_mark.column if root else ""
    if not pairs:
        return f"{source}{margin}tags:{_block(new, margin + '  ', newline)}{newline}"
    key, value = pairs[-1]
    start, end = value.start_mark.index, value.end_mark.index
    if start < key.end_mark.index or isinstance(value, yaml.MappingNode):
        return source  # An alias shares its list with another key.
    if start == end:
        return inserted(end_of_line(end), _block(new, margin + "  ", newline))
    if isinstance(value, yaml.ScalarNode):
        return f"{source[:start]}[{', '.join(map(_scalar, found.tags + new))}]{source[end:]}"
    if not value.value:
        return inserted(end - 1, items)
    last = value.value[-1].end_mark.index
    if value.flow_style:
        return inserted(last, f", {items}")
    dash = re.search(r"(?<=[\r\n]) *(?=-)", source[key.end_mark.index :])
    return inserted(end_of_line(last - 1), _block(new, dash[0] if dash else "", newline))
