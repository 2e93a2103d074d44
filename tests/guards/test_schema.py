"""Schemathesis calls every operation with what the OpenAPI document allows, and with what it forbids.

A longer run, which also tries each boundary:
FUZZ_PHASES=coverage,fuzzing,stateful FUZZ_EXAMPLES=50 FUZZ_SEED=2 pytest tests/guards/test_schema.py

The stateful phase may end well short of its examples. FUZZ_SECONDS=120 starts it again for that long.
"""

import json
import os
import re
import subprocess
import sys

import httpx
import pytest

from linkify_api.db.tables import scopes
from testkit.servers import ADMIN_KEY, COMBINER_KEY, WORKER_KEY

COMBINERS = ["publish_consensus", "publish_assessment", "take_lease", "renew_lease", "release_lease"]
WORKERS = ["list_waiting_jobs", "take_job_lease", "renew_job_lease", "release_job_lease"]
PHASES = os.environ.get("FUZZ_PHASES", "fuzzing,stateful").split(",")
BOTH = ["sqlite", "postgresql"]
# The short run tries sequences and webhooks only on the database that refuses more values.
STRICT = BOTH if "FUZZ_PHASES" in os.environ else ["postgresql"]
RUNS = [(database, phase) for phase in PHASES for database in (STRICT if phase == "stateful" else BOTH)]
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def preferring(known):
    lines = [f'headers.Authorization = "Bearer {ADMIN_KEY}"', "generation.with-security-parameters = false"]
    for at, (parameter, values) in enumerate(known.items()):
        lines.append(f"dictionaries.d{at}.values = {json.dumps(values)}")
        lines.append(f'parameters."{parameter}" = {{dictionary = "d{at}", probability = 0.8}}')
    return lines


def configuration(stocked):
    """Most generated names are ones that exist, or nearly every call would end at a 404."""
    concepts, resources = ["a", "b", "c"], [stocked["url"], "r2", "r3"]
    known = {
        "path.id": sorted({value for value in stocked.values() if isinstance(value, int)}),
        "path.identifier": [stocked["document"], stocked["item"]],
        "path.scope": [stocked["scope"], "part_of"],
        "query.url": resources,
        "query.id": [stocked["resource"], stocked["concept"]],
        "query.concept": concepts,
        "body.resource": resources,
        "body.goals[*]": concepts,
        "body.known[*]": concepts,
    }
    for place in ("query", "body"):
        known |= {
            f"{place}.vocabulary": ["topics"],
            f"{place}.source": resources,
            f"{place}.target": concepts,
        }
    lines = preferring(known)
    operations = {
        f"include-operation-id = {json.dumps(COMBINERS)}": f'headers.Authorization = "Bearer {COMBINER_KEY}"',
        f"include-operation-id = {json.dumps(WORKERS)}": f'headers.Authorization = "Bearer {WORKER_KEY}"',
        # Neither may hit the keys that the run itself uses.
        'include-operation-id = "revoke_key"': f"parameters.id = {stocked['key']}",
        'include-path-regex = "/actors/.name"': 'parameters.name = "tagger"',
        'include-path-regex = "/vocabularies/.name"': 'parameters.name = "topics"',
        'include-path-regex = "/relations/.name"': 'parameters.name = "likes"',
    }
    return "\n".join(lines + [f"[[operations]]\n{which}\n{what}" for which, what in operations.items()])


def fuzz(api, folder, settings, phases, *, webhooks, examples):
    """Either the webhooks' paths or all others. The rest are cut from the document, so no link leads there."""
    document = httpx.get(f"{api.url}/openapi.json").json()
    document["paths"] = {
        path: item for path, item in document["paths"].items() if ("/webhooks" in path) == webhooks
    }
    (folder / "openapi.json").write_text(json.dumps(document))
    (folder / "schemathesis.toml").write_text(settings)
    options = {
        "url": api.url,
        "checks": CHECKS,
        "phases": ",".join(sorted(phases)),
        "max-examples": os.environ.get("FUZZ_EXAMPLES", examples),
        "seed": os.environ.get("FUZZ_SEED", "1"),
        "generation-database": "none",
        "max-redirects": "0",
        "suppress-health-check": "all",
    }
    if seconds := os.environ.get("FUZZ_SECONDS"):
        options["max-time"] = seconds
    command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", "--no-shrink"]
    command += [f"--{name}={value}" for name, value in options.items()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    return done.stdout


@pytest.mark.parametrize(("database_url", "phase"), RUNS, indirect=["database_url"])
def test_no_call_gets_a_500_or_an_answer_outside_the_schema(api, stocked, phase, tmp_path):
    """Each phase has a server of its own, since it ends by deleting the data."""
    examples = 20 if phase == "stateful" else 5  # Sequences in all, or calls of each operation.
    said = fuzz(api, tmp_path, configuration(stocked), [phase], webhooks=False, examples=examples)
    assert phase != "stateful" or re.search(r"API Links: +[1-9]\d* covered", said)
    assert api.admin.me().admin
    assert list(api.admin.webhooks.list()) == []


@pytest.mark.parametrize("database_url", STRICT, indirect=True)
def test_nor_does_a_call_about_webhooks(api, tmp_path):
    """A webhook is called when a consensus changes. Here there is no vote, no combiner, and no call that could
    bring either, so none of the generated URLs is ever called or looked up."""
    api.course()
    known = {"body.url": [f"{api.url}/hook", f"{api.url}/é?a=b#c"], "body.scope": ["about:topics"]}
    fuzz(api, tmp_path, "\n".join(preferring(known)), {"fuzzing", *PHASES}, webhooks=True, examples=20)
    outcomes = {(entry.action, entry.status) for entry in api.admin.audit_log(100_000)}
    assert {("create_webhook", 201), ("create_webhook", 422), ("delete_webhook", 204)} <= outcomes
    assert not any(hook.last_error for hook in api.admin.webhooks.list())
    assert not api.db.read_now(lambda conn: conn.execute(scopes.select().where(scopes.c.revision > 0)).all())
