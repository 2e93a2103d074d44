"""Courses and standards give the same result after an editor or a spreadsheet has saved them again."""

import io
import unicodedata

import pytest

from linkify.formats.registry import read_file
from linkify.schemas.uploads import ImportOptions

LESSON = "# Énergie\n\nElle dépend de la vitesse.\n\n## Théorème\n\nLe travail égale sa variation.\n"
FRAMEWORK = (
    "Parent ID number,ID number,Short name,Description,Description format,Rule outcome (optional),"
    "Exported ID (optional),Is framework\n,f,Frame,,1,,,1\n,a,Order,a<b>c,{},{},{},\n"
)


def read(text, name):
    return read_file(io.BytesIO(text.encode()), ImportOptions(filename=name))


def resources(text):
    return [(row.key, row.title, row.text, row.uri) for row in read(text, "lesson.md").resources]


def test_decomposed_accents_give_the_same_resources():
    assert resources(unicodedata.normalize("NFD", LESSON)) == resources(LESSON)


def test_a_no_break_space_after_the_hashes_still_makes_a_heading():
    assert resources(LESSON.replace("# ", "#\xa0")) == resources(LESSON)


@pytest.mark.parametrize("numbers", [("2.0", "0.0", "120.0"), ("2E+00", "0E+00", "1.2E+02")])
def test_moodles_numbers_survive_a_spreadsheet(numbers):
    (concept,) = read(FRAMEWORK.format(*numbers), "framework.csv").concepts
    assert concept.description == "a<b>c"
    assert [concept.details["moodle"][field] for field in ("format", "outcome", "exported")] == [
        "2",
        "0",
        "120",
    ]
