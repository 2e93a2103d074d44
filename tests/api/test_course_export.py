"""`linkify export course`, through a real server: the tags go into the file, and come back with its import."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from linkify.errors import ApiError
from linkify_cli.main import main
from testkit.servers import ADMIN_KEY
from tests.harness import courses
from tests.harness.courses import ECHO, MAGNET, members, saved
from tests.harness.live import Live

CASES = {
    "physics.xml": (courses.MOODLE_XML, {""}),
    "physics.gift": (courses.GIFT, {""}),
    "physics.md": (courses.MARKDOWN["week 1/compass.md"], {""}),
    "notes": (courses.MARKDOWN, {"week 1/compass.md", "week 2/echo.md"}),
    "notes.zip": (courses.MARKDOWN, {"week 1/compass.md", "week 2/echo.md"}),
    "qti.zip": (courses.QTI, {"imsmanifest.xml"}),
    "qti": (courses.QTI, {"imsmanifest.xml"}),
    "edx.tar.gz": (courses.OLX, {"course/tags.csv", "course/taxonomy-science.csv"}),
    "edx": (courses.OLX, {"tags.csv", "taxonomy-science.csv"}),
}
"""For each source, its content and the members that its copy changes."""
WANTED = {MAGNET: "PS2.B", ECHO: "PS4.A"}


def run(api, *words, fails=False):
    runner = CliRunner(env={"LINKIFY_URL": api.url, "LINKIFY_API_KEY": ADMIN_KEY})
    result = runner.invoke(main, list(map(str, words)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


def export(api, source, out, *more, fails=False):
    return run(api, "export", "course", source, "--vocabulary", "science", "--out", out, *more, fails=fails)


def stocked(api, source, vocabulary=None, concepts=courses.CONCEPTS):
    """Imports the vocabulary and the course. Returns the URL of the resource that has each known text."""
    api.admin.import_file(saved(source.with_name("science"), concepts), "science")
    api.admin.import_file(source, vocabulary)
    return {
        text: one.url for one in api.admin.resources.list() for text in WANTED if text in (one.text or "")
    }


def tagged(api, source):
    urls = stocked(api, source)
    api.actor("teacher", "person", expert=True).upload(
        [(urls[text], WANTED[text]) for text in urls], "science"
    )
    api.combine()
    return urls


def contents(api):
    return [(one.kind, one.title, one.text) for one in api.admin.resources.list()]


def tags_of(api, url):
    return [link.node.key for link in api.admin.related(url, vocabulary="science")]


@pytest.fixture
def api(tmp_path):
    with Live(f"sqlite:///{tmp_path / 'linkify.db'}") as live:
        yield live


@pytest.mark.parametrize("name", CASES)
def test_export_then_import_gives_the_same_questions_and_the_tags(api, tmp_path, name):
    content, changed = CASES[name]
    source, out = saved(tmp_path / name, content), tmp_path / "out" / name
    out.parent.mkdir()
    urls, before, stored = tagged(api, source), members(source), contents(api)
    assert f"resources with tags: {len(urls)} of {len(urls)}\n" in export(api, source, out)
    after = members(out)
    assert members(source) == before
    assert {name for name in before | after if before.get(name) != after.get(name)} == changed
    assert [name for name in after if name in before] == list(before) or source.is_dir()

    api.admin.import_file(out)
    api.combine()
    assert contents(api) == stored
    assert "There was nothing to add" in export(api, out, again := tmp_path / f"again-{name}")
    assert members(again) == after

    with Live(f"sqlite:///{tmp_path / 'fresh.db'}") as fresh:
        urls = stocked(fresh, out, "science")
        fresh.combine()
        assert contents(fresh) == stored
        assert {text: tags_of(fresh, url) for text, url in urls.items()} == {
            one: [WANTED[one]] for one in urls
        }
    assert not any(courses.SECRET.encode() in file.read_bytes() for file in tmp_path.glob("linkify.db*"))


def test_only_accepted_live_tags_that_are_no_requirements_are_written(database_url, tmp_path):
    with Live(database_url) as api:
        urls = tagged(api, source := saved(tmp_path / "physics.gift", courses.GIFT))
        for key in ("needed", "taught", "doubted", "retired"):
            api.admin.concepts.create(vocabulary="science", key=key)
        expert = api.actor("expert", "person", expert=True)
        for key, relation in {"needed": "requires", "taught": "teaches", "retired": "teaches"}.items():
            expert.links.create(source=urls[ECHO], target=key, vocabulary="science", relation=relation)
        expert.links.create(source=urls[ECHO], target="doubted", vocabulary="science", vote=False)
        (retired,) = (one for one in api.admin.concepts.list(vocabulary="science") if one.key == "retired")
        api.admin.concepts.update(retired.id, status="retired")
        api.combine()

        def written(**options):
            done = api.admin.export_course(source, "science", out := tmp_path / "out.gift", **options)
            return done.tags, set(re.findall(r"\[tag:(.*?)]", out.read_text())) - {"easy", "PS2.B"}

        assert written() == (3, {"PS4.A", "taught"})
        assert written(relation="requires") == (1, {"needed"})


def test_an_import_that_makes_no_vocabulary_names_none(api, tmp_path):
    assert "Read as GIFT\n" in run(api, "import", saved(tmp_path / "one.gift", f"{ECHO} {{T}}\n"))


def test_a_file_that_changed_since_its_import_says_what_was_not_found(api, tmp_path):
    tagged(api, source := saved(tmp_path / "physics.gift", courses.GIFT))
    saved(source, "::Kettle::At which temperature does water boil? {#100}\r\n\r\n" + courses.GIFT)
    done = api.admin.export_course(source, "science", out := tmp_path / "out.gift")
    assert (done.tagged, done.not_found) == (2, 1)
    assert "Kettle" in done.notes[0]
    assert out.read_text().startswith("::Kettle::")
    assert "makes new questions" in done.notes[1]


def test_members_that_cannot_hold_tags_are_named(api, tmp_path):
    page = f"<!doctype html><html><body><p>{ECHO}</p></body></html>"
    source = saved(tmp_path / "mixed.zip", {"a.md": MAGNET, "écho.html": page})
    assert len(tagged(api, source)) == 2
    said = export(api, source, out := tmp_path / "out.zip")
    assert "HTML cannot hold tags, so these are as they were: “écho.html”" in said
    assert "resources with tags: 1 of" in said
    assert members(out)["écho.html"] == page.encode()


def test_each_package_in_a_folder_gets_its_own_tags(api, tmp_path):
    first = courses.OLX | {"problem/echo.xml": courses.OLX["problem/echo.xml"].replace(ECHO, "Is ice cold?")}
    second = {name: one for name, one in courses.OLX.items() if name != "problem/compass.xml"}
    both = {f"{top}/{name}": one for top, some in (("a", first), ("b", second)) for name, one in some.items()}
    tagged(api, source := saved(tmp_path / "both", both))
    export(api, source, out := tmp_path / "out")
    written = {top: re.findall(r"Magnets|Sound", (out / top / "tags.csv").read_text()) for top in "ab"}
    assert written == {"a": ["Magnets"], "b": ["Sound"]}


def test_a_folder_keeps_the_tags_that_it_had_and_can_become_an_archive(api, tmp_path):
    own = '"Name","Type","ID","1-levels"\r\n"Echo","problem","echo","Easy"\r\n'
    tagged(
        api,
        source := saved(
            tmp_path / "edx",
            {"inner/" + name: one for name, one in (courses.OLX | {"tags.csv": own}).items()},
        ),
    )
    export(api, source, out := tmp_path / "edx.tar.gz")
    assert b'"Echo","problem","echo","Easy","' in members(out)["inner/tags.csv"]
    assert members(out)["inner/static/needle.png"] == courses.PICTURE


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("physics.gift physics.gift", "may not replace"),
        ("physics.gift alias.gift", "may not replace"),
        ("notes notes/tagged", "go inside it"),
        ("notes taken", "exists already"),
        ("physics.gift taken", "the copy is a file"),
        ("physics.gift out.zip", "same kind of file"),
        ("physics.gift nowhere/out.gift", "there is no folder"),
        ("notes out", "Import it first"),
        ("other.gift taken/old.gift", "Import it first"),
        ("page.html out.html", "only into Moodle XML, GIFT"),
        ("science out.csv", "only into Moodle XML, GIFT"),
        ("physics.gift out.gift --vocabulary nope", "nope"),
        ("physics.gift out.gift --collection nope", "nope"),
        ("physics.gift out.gift --relation nope", "nope"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_nothing(api, tmp_path, monkeypatch, words, cause):
    given = {
        "physics.gift": courses.GIFT,
        "other.gift": "::Kettle::At which temperature does water boil? {#100}\n",
        "page.html": "<!doctype html><html><body><p>Sound is a wave.</p></body></html>",
        "notes/heat.md": "# Heat\n\nHeat flows from warm to cold.\n",
        "taken/old.gift": "earlier",
    }
    monkeypatch.chdir(saved(tmp_path / "work", given))
    stocked(api, Path("physics.gift"))
    Path("alias.gift").symlink_to("physics.gift")
    before = members(Path()), sorted(Path().rglob("*"))
    assert cause in export(api, *words.split(), fails=True)
    assert (members(Path()), sorted(Path().rglob("*"))) == before


def test_a_read_only_key_gets_the_copy_and_a_summary_that_fits_in_a_header(api, tmp_path):
    tagged(api, saved(tmp_path / "physics.gift", courses.GIFT))
    reader = api.client(api.admin.keys.create("admin", read_only=True).key)
    new = "".join(f"\r\n::{'𝒳' * 90}{at}::Question {at}? {{}}\r\n" for at in range(9))
    query, body = {"vocabulary": "science", "filename": "physics.gift"}, (courses.GIFT + new).encode()
    answer = reader.session.send("POST", "exports/course", query, body=lambda: body)
    assert b"[tag:PS4.A]" in answer.content
    assert len(answer.headers["Linkify-Export"]) <= 3000
    assert json.loads(answer.headers["Linkify-Export"])["not_found"] == 9
    with pytest.raises(ApiError) as refusal:
        reader.session.send("POST", "exports/course", query, body=lambda: b"")
    assert refusal.value.status == 422


def test_an_export_without_a_combiner_says_that_votes_are_waiting(api, tmp_path, monkeypatch):
    monkeypatch.setattr("linkify.client.courses._IDLE_SECONDS", 0)
    urls = stocked(api, source := saved(tmp_path / "physics.gift", courses.GIFT))
    api.admin.upload([(urls[ECHO], "PS4.A")], "science")
    assert "does not include the latest votes" in export(api, source, out := tmp_path / "out.gift")
    assert out.read_bytes() == source.read_bytes()


def test_tags_from_outside_the_collections_limits_are_named(api, tmp_path):
    tagged(api, source := saved(tmp_path / "physics.xml", courses.MOODLE_XML))
    api.admin.collections.align("physics", "science", "PS2.B")
    said = export(api, source, tmp_path / "copy.xml", "--collection", "physics")
    assert "outside the collection's grades and strands, which the report leaves out: “PS4.A”." in said
