"""Generated question banks and PDFs through the CLI: an import, the same import again, and an export.

python -m benchmarks.courses [--formats NAME ...] [--scale N ...] [--stack ...]

At scale 1 a bank has 10,000 questions and a PDF 1,000 pages, and an import should take under 10 s. Ten times
that should take at most twelve times as long.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from benchmarks.harness import peak_megabytes, serving
from linkify import Client
from testkit import pdfs, servers

QUESTIONS, PAGES, SECONDS, GROWTH = 10_000, 1_000, 10, 1.2
CATEGORY_SIZE = 100
COLLECTION = "bank"


class Question(NamedTuple):
    number: int
    category: str | None
    """Set for the first question of each category."""
    prompt: str
    """With LaTeX in every third."""
    choices: list[str]


def questions(count: int) -> Iterator[Question]:
    dice = random.Random(0)

    def words(length: int) -> str:
        return " ".join(dice.choices(pdfs.WORDS, k=length))

    for number in range(count):
        category = None if number % CATEGORY_SIZE else f"Topic {number // CATEGORY_SIZE} {words(2)}"
        maths = "" if number % 3 else rf" if \(x^2 + {number}x\) is even"
        yield Question(number, category, f"Which {words(20)}{maths}?", [words(3) for _ in range(4)])


def write_moodle(path: Path, count: int) -> None:
    def text(html: str) -> str:
        return f"<text><![CDATA[<p>{html}</p>]]></text>"

    with path.open("w") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<quiz>\n')
        for number, category, prompt, choices in questions(count):
            if category:
                name = f"<text>$course$/top/{category}</text>"
                file.write(f'<question type="category"><category>{name}</category></question>\n')
            answers = "".join(
                f'<answer fraction="{100 * (at == number % 4)}" format="html">{text(choice)}'
                f'<feedback format="html">{text("Look again.")}</feedback></answer>\n'
                for at, choice in enumerate(choices)
            )
            file.write(
                f'<!-- question: {number + 1} -->\n<question type="multichoice">\n'
                f"<name><text>Question {number}</text></name>\n"
                f'<questiontext format="html">{text(prompt)}</questiontext>\n{answers}</question>\n'
            )
        file.write("</quiz>\n")


def write_gift(path: Path, count: int) -> None:
    with path.open("w") as file:
        for number, category, prompt, choices in questions(count):
            if category:
                file.write(f"$CATEGORY: $course$/top/{category}\n\n")
            answers = "".join(f"{'~='[at == number % 4]}{choice}\n" for at, choice in enumerate(choices))
            file.write(f"::Question {number}::{prompt}{{\n{answers}}}\n\n")


def write_qti(path: Path, count: int) -> None:
    """A QTI 2.1 package: a file a question, and a test with a section a category."""
    qti = 'xmlns="http://www.imsglobal.org/xsd/imsqti_v2p1"'
    resources = []
    with ZipFile(path, "w", ZIP_DEFLATED) as package:

        def add(name: str, kind: str, xml: str) -> None:
            package.writestr(f"{name}.xml", xml)
            resources.append(
                f'<resource identifier="{name}" type="imsqti_{kind}_xmlv2p1" href="{name}.xml">'
                f'<file href="{name}.xml"/></resource>\n'
            )

        sections = []
        for number, category, prompt, choices in questions(count):
            if category:
                members = range(number, min(number + CATEGORY_SIZE, count))
                items = "".join(f'<assessmentItemRef identifier="q{at}" href="q{at}.xml"/>' for at in members)
                sections.append(
                    f'<assessmentSection identifier="s{number}" title="{category}">{items}</assessmentSection>'
                )
            options = "".join(
                f'<simpleChoice identifier="c{at}">{choice}</simpleChoice>'
                for at, choice in enumerate(choices)
            )
            item = (
                f'<assessmentItem {qti} identifier="q{number}" title="Question {number}">'
                '<responseDeclaration identifier="R" cardinality="single" baseType="identifier">'
                f"<correctResponse><value>c{number % 4}</value></correctResponse></responseDeclaration>"
                f'<itemBody><choiceInteraction responseIdentifier="R"><prompt>{prompt}</prompt>{options}'
                "</choiceInteraction></itemBody></assessmentItem>"
            )
            add(f"q{number}", "item", item)
        part = f'<testPart identifier="p">{"".join(sections)}</testPart>'
        add("test", "test", f'<assessmentTest {qti} identifier="test" title="Test">{part}</assessmentTest>')
        package.writestr(
            "imsmanifest.xml",
            '<manifest xmlns="http://www.imsglobal.org/xsd/imscp_v1p1" identifier="bank">'
            f"<organizations/><resources>\n{''.join(resources)}</resources></manifest>",
        )


def write_pdf(path: Path, count: int) -> None:
    path.write_bytes(pdfs.textbook(count))


FORMATS: dict[str, tuple[str, int, Callable[[Path, int], None]]] = {
    "moodle-xml": (".xml", QUESTIONS, write_moodle),
    "gift": (".gift", QUESTIONS, write_gift),
    "qti": (".zip", QUESTIONS, write_qti),
    "pdf": (".pdf", PAGES, write_pdf),
}


def measure(format: str, scale: int, stack: str, folder: Path) -> dict[str, float]:
    """Seconds for each step. The server finishes combining between steps, outside the timing."""
    ending, size, write = FORMATS[format]
    count, file, out = size * scale, folder / f"{COLLECTION}{ending}", folder / f"tagged{ending}"
    write(file, count)
    importing = ("import", file, "--collection", COLLECTION)
    exporting: tuple[str | Path, ...]
    exporting = ("export", "course", file, "--vocabulary", f"{COLLECTION}-sections", "--out", out)
    if format == "pdf":  # A PDF takes no tags.
        exporting = ("export", "resources", "--collection", COLLECTION, "--out", folder / "resources.csv")
    taken = {}
    with serving(stack, folder) as server, Client(server.url, servers.ADMIN_KEY) as client:
        for step, command in {"import": importing, "again": importing, "export": exporting}.items():
            started = time.perf_counter()
            servers.linkify(*command, url=server.url)
            taken[step] = time.perf_counter() - started
            for scope in client.scopes.list(stale=True):
                client.scopes.wait(scope.name, timeout=1800)
        if format != "pdf":
            assert sum(1 for _ in client.resources.list(kind="exercise")) == count
        steps = ", ".join(f"{step} {seconds:.1f} s" for step, seconds in taken.items())
        memory = f"the API's memory at its peak {peak_megabytes(server.process.pid)} MB"
        print(
            f"{format}, {count:,}, {file.stat().st_size / 1e6:.1f} MB, {stack}: {steps}; {memory}", flush=True
        )
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--scale", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--stack", nargs="+", default=["embedded"])
    arguments = parser.parse_args()
    for format in arguments.formats:
        for stack in arguments.stack:
            times = {}
            for scale in arguments.scale:
                with tempfile.TemporaryDirectory() as folder:
                    times[scale] = taken = measure(format, scale, stack, Path(folder))
                if scale == 1:
                    print(f"  the import takes {taken['import'] / SECONDS:.2f} of its {SECONDS} s")
                elif 1 in times:
                    ratios = ", ".join(f"{step} {taken[step] / times[1][step]:.1f}" for step in taken)
                    print(f"  times as long as at scale 1: {ratios}; the target is {GROWTH * scale:.0f}")


if __name__ == "__main__":
    main()
