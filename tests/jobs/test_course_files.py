"""Courses that are sent as folders, and what an import's job keeps of them."""

import sqlalchemy as sa

from linkify_api.db.tables import metadata
from linkify_api.jobs import files
from tests.formats.course_archives import edx_course, lesson, tarred, written
from tests.harness.checks import refused

SECRET = "passport-4f9a1c"


def test_no_lti_passport_reaches_the_database(api, database_url, tmp_path, monkeypatch):
    monkeypatch.setattr("linkify.client.files._LONG_IMPORT", 0)
    monkeypatch.setattr(files, "delete", lambda *_: None)
    course = edx_course("Maths", SECRET)
    plain = tarred(course, "w")
    assert SECRET.encode() in plain
    written(tmp_path, {"a.tar": plain, "cut.tar": plain[:1700], "b.tar": tarred({"a.tar": plain}, "w")})
    written(tmp_path, {"policy.json": course["policies/run/policy.json"]})
    assert api.admin.import_file(tmp_path / "a.tar", dry_run=True).counts["resources"].added == 5
    assert api.admin.import_file(tmp_path / "b.tar").counts["resources"].added == 5
    for name, options in (("cut.tar", {}), ("policy.json", {}), ("a.tar", {"format": "csv"})):
        with refused(422):
            api.admin.import_file(tmp_path / name, **options)
    rows = api.db.read_now(
        lambda conn: [conn.execute(sa.select(one)).all() for one in metadata.sorted_tables]
    )
    stored = repr([tuple(row) for table in rows for row in table]).encode()
    if database_url.startswith("sqlite"):
        stored += b"".join(path.read_bytes() for path in tmp_path.glob("linkify.db*"))
    assert b"Halve 8." in stored
    assert SECRET.encode() not in stored


def test_a_folder_gives_the_same_as_a_job_and_an_unreadable_file_retires_nothing(api, tmp_path, monkeypatch):
    notebook = b'{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# Loops\\n\\nRepeat it."}]}'
    members = {f"week {at}/a.md": lesson(f"Topic {at}") for at in range(3)} | {"b.ipynb": notebook}
    folder = written(tmp_path / "maths", members | {"a.png": b"x"})
    first = api.admin.import_file(folder)
    assert (first.format, first.counts["resources"].added) == ("Markdown, Jupyter", 8)
    assert "Left out: images: 1." in first.notes
    monkeypatch.setattr("linkify.client.files._LONG_IMPORT", 0)
    assert api.admin.import_file(folder).counts["resources"].unchanged == 8
    (folder / "b.ipynb").write_bytes(notebook[:-9])
    with refused(409, "b.ipynb"):
        api.admin.import_file(folder)
    assert api.admin.import_file(folder, force=True).counts["resources"].retired == 1
