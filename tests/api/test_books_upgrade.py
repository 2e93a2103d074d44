"""Importing again into a database that the first release wrote. Its code comes from the Git history."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.api.test_books import concept, links_from, one_section, only_unchanged, page, resource, sums
from tests.formats.openstax_books import book, exercise, module, zipped
from tests.harness.live import Live

RELEASE = "27042df"
PACKAGES = ("", "shared", "migrations", "services/api", "services/combiner")


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(
        ["git", "archive", RELEASE], cwd=Path(__file__).parent.parent.parent, capture_output=True
    )
    if archive.returncode:
        pytest.skip("the Git history is absent")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


@pytest.fixture
def earlier(release, database_url):
    """Runs lines of Python against the release's API, with `api`, `admin` and the `books` in scope."""

    def run(lines, *books):
        script = (
            "import sys; from tests.harness.live import Live\n"
            "with Live(sys.argv[1]) as api:\n"
            " admin, books = api.admin, sys.argv[2:]\n"
            " for book in books: admin.import_file(book)\n"
        ) + "".join(f" {line}\n" for line in lines)
        paths = os.pathsep.join(str(release / package) for package in PACKAGES)
        command = [sys.executable, "-c", script, database_url, *map(str, books)]
        subprocess.run(command, cwd=release, env=os.environ | {"PYTHONPATH": paths}, check=True)

    return run


def written(path, files):
    path.write_bytes(zipped(files).getvalue())
    return path


def test_importing_again_parts_two_books_and_keeps_edits(earlier, database_url, tmp_path):
    first = written(tmp_path / "first.zip", sums())
    other = written(tmp_path / "other.zip", one_section("other", "Sumar", "u1", "es"))
    sibling = written(tmp_path / "sibling.zip", one_section("more", "Adding", "u1"))
    (table := tmp_path / "table.csv").write_text("url,minutes\nm1#e1,3\n")
    question = page("other", "sumar") + "#e1"
    lines = [
        f"assert next(admin.resources.list(url={question!r})).text == 'Adding?'",
        f"api.actor('teacher', 'person').upload([({question!r}, 'm1-count')], 'other-objectives')",
        "api.actor('tagger').upload([('m1#e1', 'm1-count')], 'other-objectives')",
        "id = lambda key: next(admin.concepts.list(vocabulary='sums-objectives', key=key)).id",
        "admin.concepts.update(id('m1-round'), label='Estimate', aliases=['guess'], description='long ' * 900)",
        "admin.concepts.update(id('m1-count'), status='retired')",
        "admin.resources.update(next(admin.resources.list(url='m1')).id, title='Mine', minutes=40)",
        "admin.vocabularies.update('sums-objectives', title='Our aims')",
        f"admin.import_file({str(table)!r})",
    ]
    earlier(lines, first, other, sibling)
    with Live(database_url) as api:
        original, objective = resource(api, "m1#e1"), concept(api, "m1-count", "other-objectives")
        assert api.admin.import_file(other, dry_run=True).counts["resources"].added == 4
        added = [api.admin.import_file(one).counts["resources"].added for one in (other, sibling, first)]
        assert added == [4, 0, 0]
        assert (resource(api, question).text, resource(api, "m1#e1")) == ("Sumar?", original)
        assert links_from(api, resource(api, question)) == {
            ("part_of", "m1@other"),
            ("assesses", "other-sections"),
            ("assesses", "other-objectives"),
        }
        assert ("authors", original.url, "m1") not in api.yeses("assesses:other-sections")
        assert api.yeses("assesses:other-objectives") == {
            ("teacher", question, "m1-count"),
            ("tagger", original.url, "m1-count"),
        }
        assert concept(api, "m1-count", "other-objectives").id == objective.id

        rounding, section = concept(api, "m1-round"), resource(api, "m1")
        assert (rounding.label, rounding.aliases, rounding.description[:4]) == ("Estimate", ["guess"], "long")
        assert (section.title, section.minutes, original.minutes) == ("Mine", 40, 3)
        assert api.admin.vocabularies.get("sums-objectives").concepts == 2
        assert api.admin.vocabularies.get("sums-objectives").title == "Our aims"
        assert all(only_unchanged(api.admin.import_file(one)) for one in (first, other, sibling))


def contents(api):
    """Each resource with its text, and each yes of the authors."""
    api.combine()
    resources = {(one.url, one.key, one.title, one.text) for one in api.admin.resources.list()}
    return resources, {scope.name: api.yeses(scope.name) for scope in api.admin.scopes.list()}


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_real_books_are_repaired_to_what_a_new_install_holds(earlier, database_url, data, tmp_path):
    books = [data / "books/first-chapters" / name for name in ("philosophy", "python", "calculus", "calculo")]
    earlier([], *books)
    with Live(database_url) as repaired, Live(f"sqlite:///{tmp_path / 'new.db'}") as new:
        for one in reversed(books):
            repaired.admin.import_file(one)
        for one in books:
            new.admin.import_file(one)
        assert contents(repaired) == contents(new)


def test_the_migration_gives_books_the_collections_that_an_import_would(earlier, database_url, tmp_path):
    def files(slug, ids):
        return book(
            {id: module(f"On {id}", exercise("e", f"{id}?"), uuid=id) for id in ids.split()}, slug=slug
        )

    first = written(tmp_path / "first.zip", files("sums", "m1 m2 m3"))
    second = written(tmp_path / "second.zip", files("more-sums", "m4 m2 m5"))
    earlier([f"admin.import_file({str(second)!r}, 'more')", "admin.merge('m3#e', 'm5#e')"], first)
    with Live(database_url) as api:

        def held():
            collections = api.admin.collections
            return {
                one.name: [each.key for each in collections.resources(one.name)] for one in collections.list()
            }

        expected = {
            "sums": ["book:sums", "chapter:m1", "m1", "m1#e", "m2", "m2#e", "m3", "m5#e"],
            "more-sums": ["book:more", "chapter:m4", "m4", "m4#e", "m2", "m2#e", "m5", "m5#e"],
        }
        assert held() == expected
        api.admin.import_file(first)
        api.admin.import_file(second, "more")
        assert held() == expected
