"""Every example of the README and the docs runs, or is listed in `examples.NOT_RUN` and names what exists."""

import json
import re
import shlex
import tomllib

import click
import numpy as np
import pytest

from linkify import Client
from linkify_cli.main import main
from testkit.generated import drawn
from testkit.servers import ADMIN_KEY, COMBINER_KEY, eventually, free_port
from tests.formats.openstax_books import book, exercise, module, zipped
from tests.harness.live import SITE, Live
from tests.system.examples import (
    EXAMPLES,
    NOT_RUN,
    ROOT,
    TUTORIALS,
    WRITTEN,
    Reader,
    commands_in,
    examples,
    unknown,
)

PHYSICS = {
    "Magnets": ("A compass needle turns in the field of a magnet.", "Why does a compass needle turn?"),
    "Sound": ("An echo is a reflected sound of the same pitch.", "Does an echo have the same pitch?"),
    "Heat": ("A thermometer shows the temperature of water.", "What temperature has boiling water?"),
}
ALGEBRA = {
    "Add fractions": ("Fractions are added over a common denominator.", "Add the fractions 1/2 and 1/3."),
    "Solve equations": ("An equation is solved by isolating its variable.", "Solve the equation 2x = 6."),
}
OWN_TESTS = {"json": ["running.md"], "html": ["site.md"], "css": ["sites.md"], "js": ["sites.md"]}
"""Blocks that are no program and no input of one, by page. Each has a test below or in `tests/web`."""


def needs_production(example):
    return "postgresql://" in example.code


def only(language):
    (code,) = (one.code for one in EXAMPLES if one.language == language)
    return code


def tiny_book(slug, sections):
    modules = {
        f"{slug[0]}{at}": module(
            title,
            f'<para>{lesson}</para><section class="problems-exercises">{exercise("e", question)}</section>',
            objectives=[title],
        )
        for at, (title, (lesson, question)) in enumerate(sections.items())
    }
    return book(modules, slug=slug)


def write_inputs(folder):
    """The files that the examples take a reader to have."""
    for name, xml in tiny_book("college-physics-2e", PHYSICS).items():
        (file := folder / "college-physics-2e" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(xml)
    algebra = zipped(tiny_book("elementary-algebra-2e", ALGEBRA))
    (folder / "elementary-algebra-2e.zip").write_bytes(algebra.getvalue())
    standards = [
        {"identifier": f"s{at}", "humanCodingScheme": f"5.NF.{at}", "fullStatement": title}
        for at, title in enumerate(ALGEBRA)
    ]
    case = {"CFDocument": {"identifier": "ccss", "title": "Mathematics"}, "CFItems": standards}
    (folder / "ccss-math.json").write_text(json.dumps(case))
    answers = drawn(np.full((60, 2), 0.6), np.random.default_rng(0))
    rows = zip(answers.student, answers.resource, answers.correct, strict=True)
    lines = (f"s{student},{SITE}ex{question + 1},{int(right)}\n" for student, question, right in rows)
    (folder / "answers.csv").write_text("student,resource,correct\n" + "".join(lines))
    (folder / "deploy").mkdir()


def add_unnamed_skills(client):
    for at, (_, question) in enumerate(2 * list(ALGEBRA.values())):
        client.resources.create(url=f"{SITE}drill{at}", text=question)
    rows = [(f"{SITE}drill{at}", f"skill-{at % 2}") for at in range(4)]
    client.upload(rows, "skills", create=True, wait=True)


def plug_in(reader, project):
    """What installing a package with this `pyproject.toml` leaves, beside the module that a page has shown."""
    (package := reader.folder / "plugged" / "mine-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    ((group, points),) = tomllib.loads(project)["project"]["entry-points"].items()
    ((name, target),) = points.items()
    (package / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")
    file = f"{target.partition(':')[0]}.py"
    (source,) = (one.code for one in EXAMPLES if one.code.startswith(f"# {file}\n"))
    (package.parent / file).write_text(source)
    reader.env["PYTHONPATH"] = str(package.parent)
    reader.shell(f"linkify tag {name} --vocabulary college-physics-2e-sections")
    assert re.search(rf"^{name} +[1-9]", reader.output(f"linkify tag {name}"), re.M)


def test_every_example_is_run_or_listed():
    assert unknown(EXAMPLES) == []
    others = {}
    for one in EXAMPLES:
        if one.language not in ("sh", "python", "csv", "toml"):
            others.setdefault(one.language, []).append(one.page)
    assert others == OWN_TESTS


@pytest.mark.parametrize(
    "block",
    [
        "```text\nlinkify audit\nhelm up\n```",
        "```\nhelm up\n```",
        "    helm up",
        "- So:\n  ```sh\n  helm up\n  ```",
    ],
)
def test_a_new_kind_of_command_is_noticed(block):
    assert unknown(examples("new.md", f"# New\n\n{block}\n")) == ["helm up"]


def use_the_first_key(reader):
    key = reader.env["LINKIFY_API_KEY"] = re.search(r"lfy_\S+", "".join(reader.printed.values()))[0]
    return key


TUTORIALS_PROMISE = {
    "algorithm.md": {"linkify related": "force", "linkify report": "svm", "linkify why": "knn"},
    "content-lead.md": {
        "linkify queue": "/q",
        "linkify why": "(?s)(?=.*editor).*Lesson 1",
        "linkify related": "(?i)heat",
        "linkify export correlation": "Standards: 4. Confirmed: 2; only proposed: 0; gaps: 2.",
        "linkify gaps": r"url\n6.FO.2 .*\n$",
    },
    "ops.md": {"linkify scope list": "about:physics", "linkify related": "force", "linkify audit": "admin"},
    "site.md": {
        "linkify similar": "Cutting a pizza",
        "linkify recommend": "Halves and quarters",
        'curl -G "': "Cutting a pizza",
    },
}
"""For each tutorial, what the last command that starts so must print."""


@pytest.mark.parametrize("page", TUTORIALS)
def test_a_tutorial_runs_from_an_empty_folder(page, tmp_path):
    with Reader(tmp_path, port=(port := free_port()), url=f"http://127.0.0.1:{port}") as reader:
        for example in (one for one in EXAMPLES if one.page == page):
            if example.language == "python":
                reader.python(example.code)
            elif example.language == "sh":
                reader.shell(example.code)
            if "linkify serve" in example.code:
                use_the_first_key(reader)
    for start, promised in TUTORIALS_PROMISE[page].items():
        assert re.search(promised, reader.output(start)), reader.output(start)


def test_the_examples_run(tmp_path):
    """All but the tutorials, one after another on one server, the README's first."""
    write_inputs(tmp_path)
    url = f"http://127.0.0.1:{(port := free_port())}"
    with Reader(tmp_path, port=port, url=url, combiner_key=COMBINER_KEY) as reader:
        for example in (one for one in EXAMPLES if one.page not in TUTORIALS):
            if example.language == "sh" and not needs_production(example):
                reader.shell(example.code)
            elif example.language == "python":
                reader.python(example.code)
            elif example.language == "csv":
                (tmp_path / "shown.csv").write_text(example.code)
                reader.shell("linkify upload shown.csv --vocabulary shown --create")
            elif example.language == "toml" and "linkify.taggers" in example.code:
                plug_in(reader, example.code)
            if example.code == "linkify serve\n":
                add_unnamed_skills(client := reader.enter_context(Client(url, use_the_first_key(reader))))
        assert all(concept.description for concept in client.concepts.list(vocabulary="skills"))
    assert (tmp_path / "tags.csv").read_text().count("openstax.org") >= len(PHYSICS)
    assert "5.NF.0" in reader.output("linkify align")
    assert "consensus" in (tmp_path / "tags.html").read_text()
    required = re.findall(r"\$\{(\w+):\?", (ROOT / "deploy" / "compose.yaml").read_text())
    assert set(re.findall(r"^(\w+)=\w{48}$", (tmp_path / "deploy" / ".env").read_text(), re.M)) == set(
        required
    )


def test_the_examples_move_an_install_to_postgresql_and_run_its_parts(postgres, redis, tmp_path):
    (tmp_path / "linkify-data").mkdir()
    with Live(f"sqlite:///{tmp_path}/linkify-data/linkify.db") as api:
        api.course()
        api.admin.upload([("r1", "a")], "topics")
    url = f"http://127.0.0.1:{(port := free_port())}"
    ours = {
        r"postgresql://\S+": postgres.new_database(),
        r"redis://\S+": redis.url,
        r"http://\S+": url,
        r"(?<=--host )\S+": "127.0.0.1",
        r"(?<=LINKIFY_COMBINER_KEY=)…": COMBINER_KEY,
    }
    production, moving = (one.code for one in EXAMPLES if needs_production(one))
    with Reader(tmp_path, port=port, url=url) as reader, Client(url, ADMIN_KEY) as client:
        for code in (moving, production):
            for theirs, own in ours.items():
                code = re.sub(theirs, own, code)
            reader.shell(code)
        client.scopes.wait("about:topics", timeout=60)
        assert [link.node.key for link in client.related("r1")] == ["a"]


def test_a_webhook_gets_the_body_that_is_shown(tmp_path, receiver):
    def shape(value):
        return {name: shape(part) for name, part in value.items()} if isinstance(value, dict) else type(value)

    shown = json.loads(only("json"))
    with Live(f"sqlite:///{tmp_path / 'db'}", webhooks_to_private=True) as api:
        api.course(vocabulary="physics")
        Reader(tmp_path, url=api.url, api_key=ADMIN_KEY).shell(
            f"linkify webhook add {receiver.url} --scope about:physics"
        )
        api.admin.upload([("r1", "a")], "physics")
        api.combine()
        sent = json.loads(eventually(lambda: receiver.calls)[0][1])
    assert shape(sent) == shape(shown)
    assert (sent["type"], sent["data"]["scope"]) == (shown["type"], shown["data"]["scope"])


def missing_of_linkify(words):
    command = main
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        if (name := words.pop(0)) not in command.commands:
            return [name]
        command = command.commands[name]
    known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    return [word for word in words if word.startswith("--") and word not in known | {"--help"}]


def missing_of_script(path, words):
    """By its source: importing a benchmark takes seconds, and some need an extra."""
    files = [file for file in (path, path.with_suffix(".py"), path / "__main__.py") if file.is_file()]
    if not files:
        return [path.name]
    source = files[0].read_text()
    if "harness" in source:
        source += (ROOT / "benchmarks" / "harness.py").read_text()
    # Options, and the choices before the first of them. Placeholders are in capitals.
    first = next((at for at, word in enumerate(words) if word.startswith("--")), len(words))
    named = [
        word for at, word in enumerate(words) if word.startswith("--") or (at < first and word.islower())
    ]
    return [word for word in named if not re.search(rf'"(--)?{re.escape(word.removeprefix("--"))}"', source)]


def missing(command):
    """The commands, options, targets, extras and files that it names, and that do not exist."""
    words = [word.strip("[]") if word[0] != "." else word for word in shlex.split(command, comments=True)]
    match words:
        case ["linkify", *rest]:
            return missing_of_linkify(rest)
        case ["python", "-m", name, *rest]:
            return missing_of_script(ROOT / name.replace(".", "/"), rest)
        case ["python", name, *rest]:
            return missing_of_script(ROOT / name, rest)
        case ["make", *rest]:
            targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
            return [word for word in rest if "=" not in word and word not in targets]
        case ["systemctl", _, *rest]:
            units = (re.sub(r"@.*", "@", word) for word in rest if not word.startswith("-"))
            return [unit for unit in units if not (ROOT / "deploy/systemd" / f"{unit}.service").exists()]
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    services = re.findall(r"^  (\w+):", (ROOT / "deploy" / "compose.yaml").read_text(), re.M)
    files = [word for word in words if word.startswith(("deploy/", "constraints"))]
    return [
        *(
            name
            for some in re.findall(r"\.\[(.*?)]", command)
            for name in some.split(",")
            if name not in extras
        ),
        *(name for name in re.findall(r"--scale (\w+)=", command) if name not in services),
        *(file for file in files if not any(ROOT.glob(file))),
    ]


def test_what_is_not_run_names_only_what_exists():
    """Also the commands within sentences, most of which have placeholders."""
    listed = [
        command
        for one in EXAMPLES
        if one.language == "sh"
        for command in commands_in(one.code)
        if command.startswith(NOT_RUN)
    ]
    prose = "\n".join(re.sub(r"```.*?```", "", page.read_text(), flags=re.S) for page in WRITTEN)
    inline = [
        span for span in re.findall(r"`([^`]+)`", prose) if re.match(r"(linkify|python|pip|make)\s", span)
    ]
    assert {command: gone for command in listed + inline if (gone := missing(command))} == {}


@pytest.mark.parametrize(
    "command",
    [
        "linkify scope nope",
        "linkify actor invite NAME [--nope]",
        "python -m benchmarks.nope",
        "python -m benchmarks.faults [--nope N]",
        "python -m benchmarks.paths nope",
        "make nope",
        "pip install '.[nope]'",
        "docker build -f deploy/nope .",
        "docker compose up --scale nope=3",
        "systemctl enable --now nope",
    ],
)
def test_a_name_that_does_not_exist_is_noticed(command):
    (name,) = missing(command)
    assert name.endswith("nope")
