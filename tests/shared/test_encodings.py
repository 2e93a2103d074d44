"""Files as Windows and spreadsheets save them give what UTF-8 gives."""

import io

import pytest
from click.testing import CliRunner

from linkify.errors import InputError
from linkify.formats.registry import read_file
from linkify.schemas.uploads import ImportOptions
from linkify.text import assuming, decode
from linkify.votes_file import read_votes
from linkify_cli.offline import combine

SAVED = [
    ("cp1252", "énergie cinétique"),
    ("cp1252", "£5 and €6"),
    ("cp1252", "x² + y³"),
    ("cp1252", "½ and ¾"),
    ("cp1252", "5 µm ± 2°"),
    ("cp1254", "ışık hızı"),
    ("cp1250", "prędkość światła w próżni"),
    ("cp1251", "кинетическая энергия"),
    ("utf-16", "énergie"),
    ("utf-16-le", "énergie"),
    ("utf-8-sig", "énergie"),
    ("utf-8", "£5 and €6"),
]


def votes(concept, separator=","):
    rows = [("actor", "resource", "concept"), ("a", "ex1", concept), ("b", "ex1", concept)]
    return "".join(separator.join(row) + "\r\n" for row in rows)


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize(("encoding", "concept"), SAVED)
def test_a_table_reads_alike_in_any_encoding_and_a_note_names_it(encoding, concept, separator):
    ballots = read_votes(io.BytesIO(votes(concept, separator).encode(encoding)))
    assert ballots.concepts == [concept]
    assert any("Read as" in note for note in ballots.notes) != encoding.startswith("utf-8")


def test_the_only_accent_may_stand_far_down():
    text = "resource,concept\n" + "ex1,force\n" * 50_000 + "ex2,énergie cinétique\n"
    assert read_votes(io.BytesIO(text.encode("cp1252"))).concepts == ["force", "énergie cinétique"]


def test_a_stray_byte_in_utf8_is_an_error_and_garbles_nothing():
    with pytest.raises(InputError, match="line 4: this is not utf-8"):
        decode("é\nè\nà\n".encode() + b"\xe9", "a.txt")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize("given", [True, False])
@pytest.mark.parametrize(
    "text", ["key,label\na,énergie cinétique\n", "<http://example.org/a>\ténergie cinétique\n"]
)
def test_a_vocabulary_is_decoded_once(text, given, encoding):
    options = ImportOptions(vocabulary="v", encoding=encoding if given else None)
    catalog = read_file(io.BytesIO(text.encode(encoding)), options)
    assert [concept.label for concept in catalog.concepts] == ["énergie cinétique"]


def test_a_named_encoding_wins_for_one_command_only(tmp_path):
    (file := tmp_path / "votes.csv").write_bytes(votes("é").encode("mac_roman"))
    assert "ex1,é," in CliRunner().invoke(combine, [str(file), "--encoding", "mac_roman"]).stdout
    assert decode("é".encode(), "a.txt") == ("é", "utf-8")
    with pytest.raises(InputError, match="no encoding is named 'klingon'"), assuming("klingon"):
        pass


def test_a_named_encoding_reaches_label_studios_json(tmp_path):
    result = '{"type": "choices", "from_name": "topic", "value": {"choices": ["é"]}}'
    text = f'[{{"id": 1, "data": {{}}, "annotations": [{{"completed_by": 1, "result": [{result}]}}]}}]'
    (file := tmp_path / "export.json").write_text(text, "mac_roman")
    assert "1,é," in CliRunner().invoke(combine, [str(file), "--encoding", "mac_roman"]).stdout
