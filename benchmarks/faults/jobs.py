"""The drill's jobs. Each is started by a fault, goes on through the later ones, and is checked at the end."""

from collections.abc import Callable

from benchmarks.faults.model import Report
from benchmarks.faults.stacks import Stack
from linkify import LinkifyError, limits
from linkify.schemas.jobs import Job

_SITE = "https://jobs.example/"
_TEXTS = {"magnet": "Why does a magnet attract iron?", "sound": "How fast is sound in air?"}
_IMPORTED_ROWS = 3_000


class Jobs:
    def __init__(self, stack: Stack, report: Report) -> None:
        self._admin, self._report = stack.admin, report
        self._checks: dict[int, Callable[[Job], bool]] = {}
        for key, text in _TEXTS.items():
            self._admin.resources.create(url=_SITE + key, text=text, kind="exercise")

    def start_tagging(self) -> int:
        """In a vocabulary of its own, so that no other job can have cast its votes."""
        admin, name = self._admin, f"tagged{len(self._checks)}"
        admin.vocabularies.create(name=name)
        for key in _TEXTS:
            admin.concepts.create(vocabulary=name, key=key, label=key)

        def has_tagged(job: Job) -> bool:
            return all(
                [link.node.key for link in admin.related(_SITE + key, vocabulary=name, trust="lexical")]
                == [key]
                for key in _TEXTS
            )

        job = admin.jobs.start("tag", vocabulary=name, taggers=["lexical"], under=_SITE)
        self._checks[job.id] = has_tagged
        return job.id

    def start_import(self) -> int:
        admin, name = self._admin, f"imported{len(self._checks)}"
        table = "key,label\n" + "".join(f"c{at},Concept {at}\n" for at in range(_IMPORTED_ROWS))

        def is_whole_and_once(job: Job) -> bool:
            added, stored = (
                job.result["counts"]["concepts"]["added"],
                list(admin.concepts.list(vocabulary=name)),
            )
            uploads = [one.id for one in admin.uploads(limit=None) if one.filename == name]
            return added == len(stored) == _IMPORTED_ROWS and uploads == [job.result["upload"]]

        options = {"vocabulary": name, "filename": name}
        job = admin.session.call(Job, "POST", "jobs/imports", options, body=table.encode)
        self._checks[job.id] = is_whole_and_once
        return job.id

    def check(self) -> None:
        """Faults may have used up a job's attempts, and then one retry must do. Nothing else may fail it."""
        for number, is_right in self._checks.items():
            try:
                job = self._done(number)
            except LinkifyError as error:
                self._report.breaches.append(f"a job was lost: {error}")
                continue
            self._report.expect(is_right(job), f"a job of the kind {job.kind} is done, but its work is not")
            self._report.count("jobs done")
            self._report.count("jobs done at a later attempt", job.attempts > 1)

    def _done(self, number: int) -> Job:
        calls = self._admin.jobs
        try:
            return calls.wait(number, timeout=60)
        except LinkifyError:
            if calls.get(number).attempts < limits.JOB_ATTEMPTS:
                raise
        self._report.count("jobs that used up their attempts")
        return calls.wait(calls.retry(number).id, timeout=60)
