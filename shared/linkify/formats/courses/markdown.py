"""Markdown lessons. Tags are read from the front matter, and written back to it."""

from urllib.parse import quote

from linkify.errors import InputError
from linkify.formats.courses.course import Course, Part, Tags
from linkify.formats.courses.documents import named, read_pages, title_of
from linkify.formats.courses.exercises import mark_exercises
from linkify.formats.courses.front_matter import front_matter, with_tags
from linkify.formats.courses.headings import fill_page
from linkify.formats.courses.html_tree import parse_html
from linkify.formats.courses.markdown_dialects import lesson_html
from linkify.formats.files import Files


def recognise(files: Files) -> list[str]:
    return named(files, (".md", ".markdown", ".rmd", ".qmd"))


def read(files: Files, names: list[str]) -> Course:
    return read_pages(files, names, _page)


def write(files: Files, names: list[str], tags: Tags) -> dict[str, bytes]:
    """A file has one list of tags, which takes those of its sections and exercises too."""
    changed = {}
    for page in read(files, names).parts:
        codes = [tag.code for part in Course([page]).walk() for tag in tags.by_place.get(part.place, ())]
        if not codes:
            continue
        text, encoding = files.decoded(page.place)
        try:
            if (tagged := with_tags(text, codes)) != text:
                changed[page.place] = tagged.encode(encoding)
        except InputError as error:
            raise InputError(error.cause, files.place(page.place)) from None
        except UnicodeEncodeError:
            cause = f"a tag cannot be written in {encoding}; save the file as UTF-8 and import it again"
            raise InputError(cause, files.place(page.place)) from None
    return changed


def _page(files: Files, name: str, course: Course) -> Part:
    text = files.text(name)
    front = front_matter(text)
    values = front.values
    page = Part("page", " ".join(values.get("title", "").split()), name, tags=front.tags)
    permalink = values.get("permalink", "")
    page.path = quote(permalink.strip().lstrip("/") if permalink and ":" not in permalink else name)
    if (url := values.get("canonical_url", "")).startswith(("http://", "https://")):
        page.url = url
    # The Carpentries give an episode's minutes of teaching and of exercises.
    minutes = [values.get(key, "") for key in ("teaching", "exercises")]
    page.minutes = sum(int(one) for one in minutes if one.isdecimal() and len(one) < 5) or None
    if (body := parse_html(lesson_html(text[front.body :])).body) is not None:
        mark_exercises(body, course.left_out)
        fill_page(page, body, fallback_title=title_of(name))
    return page
