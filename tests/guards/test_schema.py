"""Schemathesis calls every operation with what the OpenAPI document allows, and with what it forbids.

A longer run, which also tries each boundary:
FUZZ_PHASES=coverage,fuzzing FUZZ_EXAMPLES=50 FUZZ_SEED=2 pytest tests/guards/test_schema.py
"""

import json
import os
import subprocess
import sys

import pytest

from tests.harness.servers import ADMIN_KEY, COMBINER_KEY

COMBINERS = ["publish_consensus", "publish_assessment", "take_lease", "renew_lease", "release_lease"]
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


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
    lines = [f'headers.Authorization = "Bearer {ADMIN_KEY}"', "generation.with-security-parameters = false"]
    for at, (parameter, values) in enumerate(known.items()):
        lines.append(f"dictionaries.d{at}.values = {json.dumps(values)}")
        lines.append(f'parameters."{parameter}" = {{dictionary = "d{at}", probability = 0.8}}')
    operations = {
        f"include-operation-id = {json.dumps(COMBINERS)}": f'headers.Authorization = "Bearer {COMBINER_KEY}"',
        # Neither may hit the keys that the run itself uses.
        'include-operation-id = "revoke_key"': f"parameters.id = {stocked['key']}",
        'include-path-regex = "/actors/.name"': 'parameters.name = "tagger"',
        'include-path-regex = "/vocabularies/.name"': 'parameters.name = "topics"',
        'include-path-regex = "/relations/.name"': 'parameters.name = "likes"',
    }
    return "\n".join(lines + [f"[[operations]]\n{which}\n{what}" for which, what in operations.items()])


@pytest.mark.parametrize("phase", os.environ.get("FUZZ_PHASES", "fuzzing").split(","))
def test_no_call_gets_a_500_or_an_answer_outside_the_schema(api, stocked, phase, tmp_path):
    """Each phase has a server of its own, since it ends by deleting the data."""
    (tmp_path / "schemathesis.toml").write_text(configuration(stocked))
    options = {
        "checks": CHECKS,
        "phases": phase,
        "max-examples": os.environ.get("FUZZ_EXAMPLES", "5"),
        "seed": os.environ.get("FUZZ_SEED", "1"),
        "exclude-operation-id": "create_webhook",  # The server would call the generated URLs.
        "generation-database": "none",
        "max-redirects": "0",
        "suppress-health-check": "all",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/openapi.json", "--no-shrink"]
    command += [f"--{name}={value}" for name, value in options.items()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert api.admin.me().admin
    assert list(api.admin.webhooks.list()) == []
