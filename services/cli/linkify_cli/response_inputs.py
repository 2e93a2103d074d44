"""What every `responses` command reads: students' answers, their questions' tags, and the options that name them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from linkify_cli import common
from linkify_cli.common import F, plain, say

if TYPE_CHECKING:
    from linkify_algorithms.responses.answers import Answers, Attempts, Tags
    from linkify_algorithms.responses.uploading import Course

_COLUMNS = {
    "student": "names the student",
    "resource": "names the question, if each row is one answer",
    "mark": "holds the mark, if each row is one answer",
    "order": "orders a student's attempts",
}


def input_options(attempts: str) -> Callable[[F], F]:
    return common.options(
        click.option(
            "--attempts",
            type=click.Choice(("first", "last", "all"), case_sensitive=False),
            default=attempts,
            show_default=True,
            help="Which of a student's attempts at a question count.",
        ),
        click.option(
            "--question",
            "questions",
            metavar="HEADING",
            multiple=True,
            help="This column of a gradebook is a question. Repeat it, or use *, for more.",
        ),
        click.option(
            "--ignore",
            metavar="HEADING",
            multiple=True,
            help="Leave this column out. Repeat it, or use *, for more.",
        ),
        click.option(
            "--out-of", metavar="NUMBER|HEADING", help="The maximum mark, or the column that holds it."
        ),
        *(
            click.option(f"--{name}-column", metavar="HEADING", help=f"The column that {holds}.")
            for name, holds in _COLUMNS.items()
        ),
        common.encoding_option(),
        common.base_url_option,
        common.relation_option,
        common.vocabulary_option(required=False, help="Without --tags, take the server's consensus."),
        click.option("--tags", type=common.FILE, help="A votes file, exported tags, or a Q-matrix."),
    )


class Inputs:
    """The answers, and the tags from wherever the options say."""

    def __init__(
        self,
        file: Path,
        others: Sequence[Path | None],
        outputs: Sequence[Path | None],
        *,
        tags: Path | None,
        vocabulary: str | None,
        relation: str | None,
        base_url: str | None,
        attempts: "Attempts",
        **columns: Any,
    ) -> None:
        from linkify_algorithms.responses import Columns, read_answers

        common.refuse_overwriting([file, tags, *others], outputs)
        self.file, self.vocabulary, self.relation, self.base_url = tags, vocabulary, relation, base_url
        self.columns = Columns(**{name.removesuffix("_column"): value for name, value in columns.items()})
        self.answers: Answers = read_answers(file, columns=self.columns).keeping(attempts)
        self.questions = self.answers.resources
        for note in self.answers.notes:
            say(plain(note))
        self.tagged = bool(tags or vocabulary)
        self._course: Course | None = None

    @property
    def course(self) -> "Course":
        from linkify_algorithms.responses.uploading import Course

        if self._course is None:
            self._course = Course(common.connect(), self.questions, self.base_url)
            if unknown := self._course.unknown:
                say(f"The server lacks {len(unknown):,} of the questions, such as {plain(unknown[0])}.")
        return self._course

    def tag_sets(self, actors: int = 0) -> dict[str, "Tags"]:
        """The consensus, and then up to so many actors."""
        sets = self._read_tags(actors)
        tagged = {question for question, _ in next(iter(sets.values())).pairs}
        if 0 < len(bare := [one for one in self.questions if one not in tagged]) < len(self.questions):
            say(f"{len(bare):,} of the {len(self.questions):,} questions have no tag: {_some(bare)}.")
        rows, self.answers = len(self.answers), self.answers.without_copies(next(iter(sets.values())))
        if len(self.answers) < rows:
            say(
                f"Each answer is written once for each of its tags: {rows:,} rows hold {len(self.answers):,}."
            )
        return sets

    def _read_tags(self, actors: int) -> dict[str, "Tags"]:
        if self.file:
            return self._from_file(self.file, actors)
        if not self.vocabulary:
            raise click.UsageError("this needs tags; give --tags or --vocabulary")
        scope = self.course.client.scopes.name(self.vocabulary, self.relation)
        names = ["consensus", *(self.course.busiest(scope, actors) if actors else [])]
        return {name: self.course.tags(scope, name) for name in names}

    def tags(self) -> "Tags":
        return next(iter(self.tag_sets().values()))

    def _from_file(self, file: Path, actors: int) -> dict[str, "Tags"]:
        from linkify_algorithms.responses import Tags, matching, reading

        notes: list[str] = []
        sets = reading.read_tag_sets(file, notes.extend)
        for note in notes:
            say(plain(f"{file.name}: {note}"))
        if len(sets) > 1:
            from linkify_combiner import combine

            result = combine(file)
            tensor, pairs = result.tensor, result.pairs[result.pairs.accepted]
            cells = zip(pairs.resource, pairs.concept, strict=True)
            agreed = Tags.of((tensor.resources[row], tensor.concepts[column]) for row, column in cells)
            sets = {"consensus": agreed} | dict(
                sorted(sets.items(), key=lambda one: -len(one[1].pairs))[:actors]
            )
        return {
            name or file.name: matching.renamed(one, self.questions, self.base_url)
            for name, one in sets.items()
        }


def _some(names: Sequence[str]) -> str:
    return plain(", ".join(names[:20])) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")
