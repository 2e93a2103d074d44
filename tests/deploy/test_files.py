"""The files in deploy/ name only settings, commands, paths and metrics that the product has."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
import yaml

from linkify_algorithms.taggers.llm import settings as llm
from linkify_api.settings import ApiSettings
from linkify_cli.main import main
from tests.harness.live import Live

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
FILES = [path for path in DEPLOY.rglob("*") if path.is_file() and path.name != ".env"]
TEXT = "\n".join(path.read_text() for path in [*FILES, ROOT / "docs/how-to/deploying.md"])
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
PODS = [
    document["spec"]["template"]["spec"]
    for path in (DEPLOY / "kubernetes").glob("*.yaml")
    for document in yaml.safe_load_all(path.read_text())
    if document["kind"] == "Deployment"
]


def test_the_settings_exist():
    known = {f"LINKIFY_{name.upper()}" for name in ApiSettings.model_fields}
    known |= {option.envvar for option in main.commands["api"].params} | {"LINKIFY_URL", "LINKIFY_API_KEY"}
    known |= {llm.PREFIX + name.upper() for name in llm.Settings.model_fields} | {"LINKIFY_CACHE"}
    assert {"LINKIFY_REDIS_URL"} <= set(re.findall(r"LINKIFY_[A-Z_]+", TEXT)) <= known


def test_the_commands_parse():
    commands = [
        yaml.safe_load(re.search(r"^CMD (.*)", DOCKERFILE, re.M)[1]),
        *(service["command"] for service in SERVICES.values() if service["image"] == "linkify"),
        *(container["args"] for pod in PODS for container in pod["containers"]),
        *map(shlex.split, re.findall(r"^ExecStart=\S+/linkify (.*)", TEXT, re.M)),
    ]
    assert {name for name, *_ in commands} == {"serve", "api", "combiner", "worker"}
    for name, *arguments in commands:
        main.commands[name].make_context(name, arguments)
    hints = re.findall(r"`linkify (\w+) (\w+)`", TEXT)
    assert [hint for hint in hints if hint[1] not in main.commands[hint[0]].commands] == []


def test_the_probes_and_metrics_exist(tmp_path):
    (container,) = (one for pod in PODS for one in pod["containers"] if one["args"] == ["api"])
    paths = [container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("startup", "readiness", "liveness")]
    paths += re.findall(r":8000(/\w+)", SERVICES["api"]["healthcheck"]["test"][-1])
    with Live(f"sqlite:///{tmp_path / 'db'}") as api:
        get = api.client(None).session.http.get
        assert [get(api.url + path).status_code for path in paths] == [200] * 4
        get("related")
        get(api.url + "/metrics")
        metrics = get(api.url + "/metrics").text
    assert set(re.findall(r"\blinkify_\w+", TEXT)) <= set(re.findall(r"^linkify_\w+", metrics, re.M))
    rules = (DEPLOY / "prometheus" / "alerts.yaml").read_text()
    handlers = {name for names in re.findall(r'handler[=!~]+"(.*?)"', rules) for name in names.split("|")}
    assert handlers <= set(re.findall(r'handler="(\w+)"', metrics))


def test_the_image_gets_all_that_the_wheel_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = {package.split("/")[0] for package in packages}
    needed |= {"pyproject.toml", "constraints.txt", project["project"]["readme"]}
    copied = {name for names in re.findall(r"^COPY (\w.*) \S+$", DOCKERFILE, re.M) for name in names.split()}
    assert copied == needed == set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M))


def test_compose_has_no_default_secret_and_listens_only_on_this_machine():
    secrets = re.findall(r"\$\{\w+_(?:PASSWORD|KEY)(..)", (DEPLOY / "compose.yaml").read_text())
    assert set(secrets) == {":?"}
    assert [port[:10] for service in SERVICES.values() for port in service.get("ports", [])] == ["127.0.0.1:"]


@pytest.mark.parametrize("pod", PODS, ids=lambda pod: pod["containers"][0]["name"])
def test_a_pod_can_write_only_its_temp_folder_and_gets_no_stray_settings(pod):
    (container,) = pod["containers"]
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert [mount["mountPath"] for mount in container["volumeMounts"]] == ["/tmp"]
    assert pod["enableServiceLinks"] is False
