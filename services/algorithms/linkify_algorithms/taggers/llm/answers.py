"""The model's answers, each stored as it arrives, so that none is paid for twice. Failures are not stored."""

import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import orjson

from linkify.errors import InputError
from linkify_algorithms.taggers.cache import cache_folder
from linkify_algorithms.taggers.llm.prompt import Question, Tags, digest
from linkify_algorithms.taggers.llm.settings import Settings

MUST_HAVE_SEEN = 3
"""Every review reorders the candidates a little. An answer stands while the model has seen this many of the best."""


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise InputError(
            f"cannot keep the model's answers ({error}); set LINKIFY_CACHE to a folder that can be written"
        ) from error


class Answers:
    """Those of one model on one vocabulary. The file holds reasons, but no texts, URLs or API keys."""

    def __init__(self, settings: Settings, vocabulary: str) -> None:
        self._asked_of = str(settings.address), settings.model, vocabulary
        self._lock = threading.Lock()
        with _explained():
            self._db = sqlite3.connect(cache_folder() / "llm-answers.db", timeout=60, check_same_thread=False)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("CREATE TABLE IF NOT EXISTS answers (question TEXT, shown BLOB, tags BLOB)")
            self._db.execute("CREATE INDEX IF NOT EXISTS by_question ON answers (question)")

    def close(self) -> None:
        self._db.close()

    def _name(self, question: Question) -> str:
        return digest(*self._asked_of, question.instructions, question.text)

    def get(self, question: Question, allowed: Collection[str]) -> Tags | None:
        """The newest answer that stands. `allowed` has the digests of the concepts that may be tags now."""
        best = {one.digest for one in question.candidates[:MUST_HAVE_SEEN]}
        query = "SELECT shown, tags FROM answers WHERE question = ? ORDER BY rowid DESC"
        with self._lock, _explained():
            rows = self._db.execute(query, [self._name(question)]).fetchall()
        for row in rows:
            shown, tags = map(orjson.loads, row)
            if best <= set(shown.values()) and all(shown[key] in allowed for key in tags):
                return Tags(tags)
        return None

    def put(self, question: Question, tags: Tags) -> None:
        shown = {one.key: one.digest for one in question.candidates}
        with self._lock, _explained(), self._db:
            row = self._name(question), orjson.dumps(shown), orjson.dumps(tags)
            self._db.execute("INSERT INTO answers VALUES (?, ?, ?)", row)
