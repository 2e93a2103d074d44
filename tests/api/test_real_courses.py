"""Public course files, through the API, against the counts in their `expected.csv`."""

import csv
import io
from collections import Counter

import pytest

from testkit.servers import DATA
from tests.api.test_real_content import only_unchanged, sqlite_only

COURSES = DATA / "courses"
EXPECTED = COURSES / "expected.csv"
ROWS = list(csv.DictReader(EXPECTED.read_text("utf-8").splitlines())) if EXPECTED.exists() else []
SECRETS = ("lti_passports", "choicehint", "loncapa")


def resources(api, collection):
    table = api.admin.collections.export(collection).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(table, newline="")))


def page_count(api, row, kinds):
    """The table counts a PDF's physical pages, and a file of subtitles as one page."""
    if row["kind"] == "pdf":
        return sum(page.details["pages"] for page in api.admin.resources.list(kind="page"))
    return kinds["video" if row["kind"] == "subtitles" else "page"]


@sqlite_only
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["path"])
def test_a_course_imports_with_its_counts_and_repeats_harmlessly(api, row):
    (collection,) = api.admin.import_file(COURSES / row["path"]).collections
    first = resources(api, collection)
    kinds = Counter(resource["kind"] for resource in first)
    assert (kinds["exercise"], page_count(api, row, kinds)) == (int(row["questions"]), int(row["pages"]))
    texts = [" ".join(resource["text"].split()) for resource in first]
    assert any(row["phrase"] in text for text in texts)
    assert not any(secret in text for secret in SECRETS for text in texts)
    assert len({resource["url"] for resource in first}) == len(first)

    assert only_unchanged(api.admin.import_file(COURSES / row["path"]))
    assert resources(api, collection) == first
