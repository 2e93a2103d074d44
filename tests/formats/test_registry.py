"""The registry of formats, as users meet it: through the API and the command line."""

import io
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest
from click.testing import CliRunner

from linkify import ApiError, InputError
from linkify.formats import registry
from linkify.schemas.uploads import ImportOptions
from linkify_cli.main import main
from testkit.servers import ADMIN_KEY
from tests.harness.live import Live
from tests.system.examples import ROOT


def read(content, name, **options):
    return registry.read_file(io.BytesIO(content), ImportOptions(filename=name, **options))


def zipped(*names):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "<a/>")
    return out.getvalue()


@pytest.fixture
def server(tmp_path):
    with Live(f"sqlite:///{tmp_path / 'linkify.db'}") as live:
        yield live


def linkify(server, *args):
    env = {"LINKIFY_URL": server.url, "LINKIFY_API_KEY": ADMIN_KEY}
    return CliRunner(env=env).invoke(main, list(map(str, args)))


@pytest.fixture
def glossary_package(tmp_path, monkeypatch):
    """The docs' example as pip would install it, beside a format that cannot be loaded."""
    (page,) = (ROOT / "docs").rglob("adding-a-format.md")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.S))
    ((group, points),) = tomllib.loads(blocks["toml"])["project"]["entry-points"].items()
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nbroken = absent:X\nglossary = {points['glossary']}\n")
    (tmp_path / "glossary_format.py").write_text(blocks["python"])
    monkeypatch.syspath_prepend(tmp_path)
    registry.formats.cache_clear()
    yield
    registry.formats.cache_clear()


def test_a_package_adds_a_format_in_one_file(glossary_package, server, tmp_path, caplog):
    text = "atom :: The least part of an element.\nion :: A charged atom.\n"
    for name in ("terms.glossary", "terms.txt"):
        (tmp_path / name).write_text(text)
    assert re.search(r"^glossary +yes +yes", linkify(server, "formats").stdout, re.M)
    assert "'broken' cannot be loaded" in caplog.text
    assert server.admin.import_file(tmp_path / "terms.glossary", "chemistry").format == "Glossary"
    named = ("import", tmp_path / "terms.txt", "--vocabulary", "again")
    assert linkify(server, *named).exit_code == 1
    assert linkify(server, *named, "--format", "glossary").exit_code == 0
    linkify(server, "export", "concepts", "--vocabulary", "again", "--out", tmp_path / "out.glossary")
    assert (tmp_path / "out.glossary").read_text() == text
    for page, shown in (("/vocabularies/again", "format=glossary"), ("/admin/import", 'value="glossary"')):
        assert shown in server.admin.session.http.get(server.url + page).text


def test_every_export_is_recognised_and_can_be_named(server):
    server.course(resources="")
    for one in server.admin.formats():
        if one.writes:
            exported = server.admin.export_vocabulary("topics", one.name)
            for options in ({}, {"format": one.name}):
                assert [row.key for row in read(exported, "f.bin", **options).concepts] == ["a", "b", "c"]
    with pytest.raises(ApiError, match=r"no format named 'openstax' can be exported; these can: .*skos"):
        server.admin.export_vocabulary("topics", "openstax")


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("feed.xml", b'<?xml version="1.0"?>\n<!-- <RDF> -->\n<feed><entry/></feed>', "<feed>"),
        ("photos.zip", zipped("a.png"), "a zip"),
        ("drawing.vsdx", zipped("[Content_Types].xml", "visio/document.xml"), "a zip"),
        ("course.tar.gz", b"\x1f\x8b\x08\0", "gzip"),
        ("settings.json", b'{\n"colours": []\n}', ""),
        ("script.py", b"print(1)\n", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unknown_file_is_told_which_formats_exist(name, content, what):
    with pytest.raises(InputError, match=f"{name}: .*{what}.*no format that Linkify knows.*openstax.*skos"):
        read(content, name)


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("backup.mbz", zipped("moodle_backup.xml", "questions.xml"), "Moodle backup.*Moodle XML"),
        ("backup.zip", zipped("moodle_backup.xml"), "Moodle backup"),
        ("export.zip", zipped("imsmanifest.xml", ".bb-package-info"), "Blackboard.*Common Cartridge"),
        ("talk.pptx", zipped("[Content_Types].xml", "ppt/presentation.xml"), "slide deck. Save it as PDF"),
        ("notes.doc", b"\xd0\xcf\x11\xe0\xa1", "as .docx or PDF"),
        ("notes.odt", zipped("mimetype", "content.xml"), "as .docx or PDF"),
        ("quiz.txt", b"Half of 8?\r\nA. 3\r\nB. 4\r\nANSWER: B\r\n", "Aiken.*Moodle XML"),
        ("course.7z", b"7z\xbc\xaf", "pack it as a zip"),
        ("lecture.mp4", b"\0\0\0 ftypisom\xff", "Import its subtitles"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_common_file_that_is_not_read_is_told_what_to_bring(name, content, advice):
    with pytest.raises(InputError, match=f"^{name}: .*{advice}"):
        read(content, name)


@pytest.mark.parametrize("format", [one.name for one in registry.INCLUDED if not one.course])
@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"<quiz/>", b"%PDF-\xe2", b"x,y\n1,2\n"])
def test_a_file_that_is_not_in_the_named_format_is_refused(format, content):
    with pytest.raises(InputError, match=r"^mine"):
        read(content, "mine", format=format)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "tex"}, "no format named 'tex' can be imported; these can: .*opensalt"),
        ({"book": "physics"}, "--book is for openstax, and this is a table"),
        ({"leaves": True}, "--leaves is for case, .*`linkify vocabulary cut`"),
    ],
)
def test_options_must_suit_the_format(options, message):
    with pytest.raises(InputError, match=message):
        read(b"key,label\na,A\n", "t.csv", **options)


def test_no_reader_is_loaded_at_start_up():
    code = "import sys, linkify_api.app, linkify_cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "linkify.formats.registry" in loaded
    assert (
        re.findall(r"formats\.\S*(?:_reader|openstax|label_studio|catalog_file|moodle)|pyoxigraph", loaded)
        == []
    )
