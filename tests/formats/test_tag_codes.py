import pytest

from linkify.formats.catalog import ConceptRow
from linkify.formats.courses.tag_codes import tag_codes
from linkify.formats.standards.codes import short_codes

UUID = "6b9e1a44-d7cc-11e8-824f-0242ac160002"


def concept(key, label="A label", codes=None):
    return ConceptRow(0, key, "v", label, codes=short_codes(key) if codes is None else codes, identifier=UUID)


@pytest.mark.parametrize(
    ("given", "code"),
    [
        (concept("CCSS.Math.Content.6.RP.A.1"), "6.RP.A.1"),
        (concept("6.RP.A.1"), "6.RP.A.1"),
        (concept("HSA-APR.A.1"), "HSA-APR.A.1"),
        (concept("1.NBT.B.2a"), "1.NBT.B.2a"),
        (concept("CCSS.Math.Content.6.RP.A.1", codes=[]), "CCSS.Math.Content.6.RP.A.1"),
        (concept("force", "Force and motion"), "force"),
        (concept("m46961", "Ratios", ["4.10"]), "4.10"),
        (concept("m46961", "Ratios"), "Ratios"),
        (concept(UUID.upper(), "Ratios"), "Ratios"),
        (concept("m46961", "Mass, weight and force"), "m46961"),
        (concept("m46961", "x" * 51), "m46961"),
        (concept("x" * 50), "x" * 50),
        (concept("x" * 51, "Long"), "Long"),
        (concept("a<b", "y" * 51), UUID),
    ],
)
def test_a_concept_is_written_as_a_teacher_would_type_it(given, code):
    assert tag_codes([given]) == {given.key: code}


def test_a_name_that_could_mean_another_concept_is_passed_over():
    concepts = [
        concept("m10001", "Summary"),
        concept("m10002", "summary"),
        concept("m10003", "Force"),
        concept("force", "Push or pull"),
        concept("pH", "Acidity"),
        concept("Ph", "Phenyl"),
    ]
    assert list(tag_codes(concepts).values()) == ["m10001", "m10002", "m10003", "force", "Acidity", "Phenyl"]
