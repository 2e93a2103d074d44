"""Every route and page, called by every kind of caller. A new route fails here until the table has it."""

import re

import httpx
from fastapi.routing import iter_route_contexts

from testkit.servers import ADMIN_KEY, COMBINER_KEY, WORKER_KEY
from tests.harness.live import SITE, Live

# `nobody` and `anonymous` send no key; the second asks a server with anonymous reading. `read-only` is an
# admin's key. `owner` is the algorithm whose key, upload and votes the paths name.
KEYLESS = {"nobody", "anonymous"}
ADMIN, COMBINER, WORKER = {"admin"}, {"combiner"}, {"worker"}
WRITERS = {"person", "expert", "session", "site", "algorithm", "owner", "admin"}
READERS = WRITERS | {"read-only"}
ALGORITHMS = {"algorithm", "owner"}
ANYONE = READERS | COMBINER | WORKER | KEYLESS

TAG = {"source": "r1", "target": "a", "vocabulary": "topics"}
GOAL = {"vocabulary": "topics", "goals": ["b"]}
URL, TOPICS = {"url": SITE + "r1"}, {"vocabulary": "topics"}


def gets(who, paths, **query):
    return [(f"GET {path}", who, {"params": query}) for path in paths.split()]


def call(route, who, json=None, *, or_status=None, **request):
    """`or_status` is what a caller who may can also get: the call gets past the guard and is then refused."""
    return route, who, request | {"json": json, "or_status": or_status}


# A path without a leading slash is under /api/v1. WHO in a body is the caller's name. Deletions come last.
TABLE = [
    *gets(ANYONE, "/healthz /readyz /metrics /openapi.json /docs /sign-in /static/plots.css"),
    *gets(ANYONE, "/static/{file} /docs/assets/{file}"),
    call("GET /welcome", ANYONE, params={"token": "used"}, or_status=410),
    call("POST /welcome", ANYONE, data={"token": "used"}, or_status=410),
    call("POST /sign-in", ANYONE, data={"name": "guest", "password": "the guest's password"}, or_status=303),
    *gets(READERS | {"anonymous"}, "related similar jsonld recommendations", **URL),
    call("POST recommendations/batch", READERS | {"anonymous"}, {"urls": ["r1"]}),
    call("POST related/batch", READERS | {"anonymous"}, {"urls": ["r1"]}),
    *gets(READERS, "related", **URL, trust="tagger"),
    call("POST related/batch", READERS, {"urls": ["r1"], "trust": ["tagger"]}),
    *gets(READERS | COMBINER, "me scopes scopes/{scope} scopes/{scope}/tensor scopes/{scope}/consensus"),
    *gets(
        READERS,
        """resources resources/{id} concepts concepts/{id} relations relations/{name} uploads formats
        links links/{id} links/{id}/votes links/{id}/why
        actors actors/{name} actors/{name}/links actors/{name}/coverage
        vocabularies vocabularies/{name} vocabularies/{name}/twins vocabularies/{name}/tree
        vocabularies/{name}/export vocabularies/{name}/cycles vocabularies/{name}/outline
        scopes/{scope}/runs scopes/{scope}/actors scopes/{scope}/actors/{name}/concepts scopes/{scope}/tags
        scopes/{scope}/report scopes/{scope}/report.html scopes/{scope}/disputes
        scopes/{scope}/queue scopes/{scope}/queue/concepts
        /ims/case/{version}/CFDocuments /ims/case/{version}/CFDocuments/{identifier}
        /ims/case/{version}/CFPackages/{identifier} /ims/case/{version}/CFItems/{identifier}
        /ims/case/{version}/CFItemAssociations/{identifier}
        / /account /actors /actors/{name} /browse /export /gaps /paths /sites /review/batches /review/disputes
        /vocabularies/{name} /concepts/{vocabulary}/{key:path} /resources/{id} /resources/{id}/similar
        /parts/{course}/{key}
        /links/{id}/why""",
    ),
    *gets(READERS, "search /matches", q="r"),
    *gets(READERS, "why", **TAG),
    *gets(READERS, "gaps/concepts gaps/resources collections/{name}/correlation", **TOPICS),
    *gets(READERS, "/collections/{name} /collections/{name}/coverage", **TOPICS),
    *gets(READERS, "scopes/{scope}/comparison", actor="tagger", other="tagger"),
    call(
        "POST scopes/{scope}/comparison",
        READERS,
        params={"actor": "tagger"},
        content="resource,concept\nr2,b\n",
    ),
    *gets(READERS, "paths/leads-to", **TOPICS, concept="a"),
    call("POST paths", READERS, GOAL),
    call("POST /paths/drawing", READERS, GOAL),
    call("POST paths/ready", READERS, TOPICS),
    *gets(ADMIN | {"read-only", "owner"}, "actors/{name}/keys keys/{id}"),
    *gets(ADMIN | {"read-only"}, "webhooks audit"),
    *gets(
        ADMIN | {"read-only"},
        """/admin /admin/import /admin/vocabularies /admin/twins /admin/cycles /admin/relations /admin/scopes
        /admin/suggestions /admin/history""",
    ),
    *gets(WRITERS, "/review"),  # Opening it claims a resource.
    call("POST /review/step", WRITERS, {"scope": "about:topics", "action": "skip", "resource": 1}),
    call(
        "POST /review/batches/step",
        WRITERS,
        {
            "action": "undo",
            "scope": "about:topics",
            "concept": "c9",
            "resources": [1],
            "ticked": [],
            "shown": 0,
        },
        or_status=404,
    ),
    call("POST scopes/{scope}/queue/next", WRITERS, {}),
    *gets(READERS, "scopes/{scope}/answers"),
    call("GET scopes/{scope}/parts", READERS, params={"whole": "r1"}),
    call("DELETE scopes/{scope}/answers/{id}", WRITERS, or_status=404),
    call("POST scopes/{scope}/answers", WRITERS, {"parts": ["r1"], "concepts": ["c9"]}, or_status=404),
    call("POST scopes/{scope}/reviews", WRITERS, {"resource": "r1", "concepts": ["a"]}),
    call("POST links", WRITERS, TAG),
    call("PUT links/{id}/vote", WRITERS, {"vote": True}),
    call(
        "POST links/replacements",
        WRITERS,
        {"relation": "about", "sources": [], "targets": [], "links": {"source": [], "target": []}},
    ),
    call("POST uploads", WRITERS, params=TOPICS, content="resource,concept\nr2,b\n"),
    call("POST uploads", ADMIN, params=TOPICS, content="actor,resource,concept\nrival,r2,b\n"),
    call("POST imports", ADMIN | {"site"}, content=f"url,title\n{SITE}imported-WHO,New\n"),
    *gets(READERS, "collections collections/{name} collections/{name}/export"),
    call("POST exports/course", READERS, params=TOPICS, content="not a course", or_status=422),
    call("POST imports", ADMIN | ALGORITHMS, params=TOPICS, content="key,label\nimported-WHO,New WHO\n"),
    call("POST resources/suggestions", WRITERS, {"url": SITE + "suggested-WHO"}),
    call("POST resources", ADMIN | {"site"}, {"url": SITE + "WHO"}),
    call("POST concepts", ADMIN | ALGORITHMS, TOPICS | {"key": "WHO"}),
    call("POST vocabularies", ADMIN | ALGORITHMS, {"name": "WHO"}),
    call("POST vocabularies/{name}/cuts", ADMIN | ALGORITHMS, {"name": "cut-WHO", "leaves": True}),
    call("POST actors/{name}/keys", ADMIN | {"owner"}, {}),
    call("PATCH keys/{id}", ADMIN | {"owner"}, {"label": "WHO"}),
    call("POST uploads/{id}/undo", ADMIN | {"owner"}),
    call("PATCH resources/{id}", ADMIN, {"title": "WHO"}),
    call("PATCH concepts/{id}", ADMIN, {"label": "Renamed by WHO"}),
    call("PATCH vocabularies/{name}", ADMIN, {"title": "WHO"}),
    call("PATCH collections/{name}", ADMIN, {"name": "course"}),
    call("PUT collections/{name}/alignments/{vocabulary}", ADMIN, {}),
    *gets(READERS, "collections/{name}/alignments collections/{name}/alignments/{vocabulary}"),
    call("DELETE collections/{name}/alignments/{vocabulary}", ADMIN, or_status=404),
    call("POST relations", ADMIN, {"name": "WHO"}),
    call("PATCH relations/{name}", ADMIN, {"label": "WHO"}),
    call("POST actors", ADMIN, {"name": "new-WHO", "kind": "site"}),
    call("PATCH actors/{name}", ADMIN, {"expert": True}),
    call("POST invitations", ADMIN, {"name": "invited-WHO"}),
    call("POST merges", ADMIN, {"node": "r3", "into": "r2"}),
    call("POST webhooks", ADMIN, {}, or_status=422),
    call("PATCH scopes/{scope}", ADMIN, {"threshold": 0.6}),
    call("POST scopes/{scope}/recombine", ADMIN | COMBINER),
    call("POST scopes/{scope}/leases", COMBINER),
    call("PUT scopes/{scope}/leases/{token}", COMBINER, or_status=409),
    call("POST scopes/{scope}/leases/{token}/release", COMBINER),
    call("PUT scopes/{scope}/consensus", COMBINER, or_status=422),
    *gets(COMBINER, "scopes/{scope}/changes"),
    call("PUT scopes/{scope}/changes", COMBINER, or_status=422),
    call("PUT scopes/{scope}/assessment", COMBINER, or_status=422),
    *gets(READERS, "jobs"),
    *gets(ADMIN | {"read-only", "owner"}, "jobs/{id}"),
    call("GET jobs/{id}/file", ADMIN | {"read-only", "owner"}, or_status=404),
    call("POST jobs", WRITERS, {"kind": "tag"}),
    call("POST jobs", READERS, {"kind": "export-vocabulary", "parameters": TOPICS}),
    call("PUT jobs/retraining", WRITERS - {"session"}, TOPICS | {"taggers": []}),
    call("POST jobs/imports", WRITERS, content="not a table"),
    *gets(WORKER, "jobs/waiting"),
    call("POST jobs/{id}/leases", WORKER),
    call("PUT jobs/{id}/leases/{token}", WORKER, {}, or_status=409),
    call("POST jobs/{id}/leases/{token}/release", WORKER, {}),
    call("POST jobs/{id}/cancel", ADMIN | {"owner"}),
    call("POST jobs/{id}/retry", ADMIN | {"owner"}, or_status=409),
    call("DELETE links/{id}", ADMIN, or_status=409),
    call("DELETE links/{id}/vote", WRITERS),
    call("DELETE scopes/{scope}/reviews/{id}", WRITERS),
    call("DELETE /account/sessions/{id}", WRITERS),
    call("DELETE webhooks/{id}", ADMIN, or_status=404),
    call("DELETE actors/{name}/sign-in", ADMIN),
    call("DELETE resources/{id}", ADMIN, params={"force": True}),
    call("DELETE concepts/{id}", ADMIN, params={"force": True}),
    call("DELETE vocabularies/{name}", ADMIN, params={"force": True}),
    call("DELETE collections/{name}", ADMIN),
    call("DELETE relations/{name}", ADMIN),
    call("PUT /account/password", {"session"}, {"password": "short"}, or_status=422),
    call("DELETE keys/{id}", ADMIN | {"owner"}),
    call("DELETE actors/{name}", ADMIN, params={"force": True}),
]


def parts(route):
    method, path = route.split()
    return method, path if path.startswith("/") else f"/api/v1/{path}"


def test_the_table_has_every_route_and_no_other(tmp_path):
    with Live(f"sqlite:///{tmp_path / 'db'}") as api:
        served = {
            (method, route.path if route.methods else route.path + "/{file}")
            for route in iter_route_contexts(api.app.routes)
            for method in route.methods or ["GET"]
            if method != "HEAD"
        }
    assert served == {parts(route) for route, _, _ in TABLE}


def signed_in(api, name, **form):
    """The headers of a person's browser."""
    token = api.admin.actors.invite(name).url.partition("=")[2]
    with httpx.Client(base_url=api.url, verify=False) as browser:
        cookie = (
            browser.post("/welcome", data={"token": token, **form}).headers["set-cookie"].partition(";")[0]
        )
        return {"Cookie": cookie, "X-CSRF-Token": re.search(r'data-csrf="(\w+)"', browser.get("/").text)[1]}


def callers(api):
    """Each one's headers. The admin comes last, so that the others meet what it deletes."""
    create = api.admin.actors.create
    keys = {
        **{kind: create(kind, kind).key for kind in ("person", "algorithm", "site")},
        "expert": create("expert", "person", expert=True).key,
        "owner": api.admin.keys.create("tagger").key,
        "read-only": api.admin.keys.create("admin", read_only=True).key,
        "combiner": COMBINER_KEY,
        "worker": WORKER_KEY,
        "admin": ADMIN_KEY,
    }
    bearers = {who: {"Authorization": f"Bearer {key}"} for who, key in keys.items()}
    return {"nobody": {}, "anonymous": {}, "session": signed_in(api, "teacher", later="1"), **bearers}


def filled(path, stocked):
    """Each parameter names something that exists, chosen by the segment before it."""
    after = {
        **{
            f"{thing}s": stocked[thing]
            for thing in ("scope", "actor", "relation", "link", "upload", "key", "job")
        },
        "resources": stocked["resource"],
        "reviews": stocked["resource"],
        "concepts": stocked["concept"],
        "vocabularies": stocked["vocabulary"],
        "collections": "course",
        "alignments": stocked["vocabulary"],
        "case": "v1p1",
        "CFDocuments": stocked["document"],
        "CFPackages": stocked["document"],
        "CFItems": stocked["item"],
        "CFItemAssociations": stocked["item"],
        "static": "app.css",
        "assets": "swagger-ui.css",
    }
    path = path.replace("{vocabulary}/{key:path}", "topics/a").replace("{course}/{key}", "notes/course")
    return re.sub(r"(\w+)/\{\w+}", lambda found: f"{found[1]}/{after.get(found[1], 999)}", path)


def named(request, who):
    def name(value):
        return value.replace("WHO", who) if isinstance(value, str) else value

    body = request.get("json") and {field: name(value) for field, value in request["json"].items()}
    return request | {"json": body, "content": name(request.get("content"))}


def test_each_caller_may_do_what_the_table_says_and_no_more(api, stocked, database_url):
    open_api = api.enter_context(Live(database_url, anonymous_reading=True))
    http = api.enter_context(httpx.Client(headers={"Accept": "text/html"}, verify=False))
    signed_in(api, "guest", password="the guest's password")
    api.admin.session.send("POST", "imports", {"collection": "course"}, body=lambda: b"key,title\nr1,r1\n")
    everyone, wrong = callers(api), []
    assert everyone.keys() == ANYONE
    for route, allowed, request in TABLE:
        method, path = parts(route)
        for who, headers in everyone.items():
            sent = named(request, who)
            or_status = sent.pop("or_status", None)
            url = (open_api if who == "anonymous" else api).url + filled(path, stocked)
            http.cookies.clear()
            answer = http.request(method, url, headers=headers, **sent)
            status = 401 if answer.headers.get("location", "").startswith("/sign-in") else answer.status_code
            if who in allowed:
                right = answer.is_success or status == or_status
            else:
                right = status == (401 if who in KEYLESS else 403)
            if not right:
                wrong.append(f"{route} as {who}: {status} {answer.text[-200:]}")
    assert not wrong, "\n".join(wrong)
