"""Data of the first release opens whole.

That release wrote `backup_0001.zip`. It holds the vocabulary `topics`, the votes below, one `part_of` link, and
their results. Linkify's own taggers had made the actors `linear` and `aligner`; `lda` came from an upload.
"""

from pathlib import Path

import sqlalchemy as sa

from linkify_api.backups.service import restore
from linkify_api.db.tables import findings

BACKUP = Path(__file__).with_name("backup_0001.zip")
YESES = {
    ("linear", "r1", "a"),
    ("linear", "r2", "b"),
    ("lda", "r1", "a"),
    ("lda", "r3", "c"),
    ("teacher", "r3", "c"),
}


def test_a_backup_of_the_first_schema_is_restored_and_combined_anew(api):
    restore(api.db, BACKUP, lambda *_: None, force=False)
    admin = api.admin
    assert api.yeses() == YESES
    families = {actor.name: actor.family for actor in admin.actors.list()}
    assert families == dict.fromkeys(["admin", "aligner", "consensus", "lda", "teacher"]) | {
        "linear": "linkify-taggers"
    }
    assert {scope.name: scope.stale for scope in admin.scopes.list()} == {
        "about:topics": True,
        "part_of": True,
    }
    assert "weights" not in api.db.read_now(
        lambda conn: conn.execute(sa.select(findings.c.kind)).scalars().all()
    )

    # Until a combiner has run, the earlier result is served.
    (link,) = admin.related("r1", kind="concept")
    assert (link.node.key, admin.why("r1", "a", vocabulary="topics").stale) == ("a", True)
    assert [skill.actor for skill in admin.scopes.skills("about:topics")] == ["lda", "linear", "teacher"]
    api.combine()
    assert [(link.node.key, link.score) for link in admin.related("r3")] == [("c", 1)]
    assert not admin.why("r1", "a", vocabulary="topics").stale
