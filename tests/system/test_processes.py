"""Starting, stopping and killing the parts."""

import re
import signal
from contextlib import ExitStack, closing

import httpx
import pytest

from linkify import Client
from linkify_api.actors import temporary_keys
from linkify_api.auth.tokens import digest
from linkify_api.db.tables import keys
from linkify_api.server import passing_combiner_key
from testkit.demo import Demo
from testkit.servers import (
    ADMIN_KEY,
    COMBINER_KEY,
    Process,
    Server,
    children,
    eventually,
    linkify,
    runs,
)
from tests.harness.checks import refused
from tests.harness.live import Live

SITE = "https://example.org/"


def test_the_first_admin_key_is_shown_once_and_data_outlives_the_server(tmp_path):
    with closing(Server("serve", tmp_path, admin_key="")) as first:
        (key,) = re.findall(r"lfy_\S+", first.wait_until_ready().log.read_text())
        linkify("actor", "add", "svm", "--kind", "algorithm", url=first.url, key=key)
    with closing(Server("serve", tmp_path, admin_key="")) as second:
        assert "lfy_" not in second.wait_until_ready().log.read_text()
        assert "svm" in linkify("actor", "list", url=second.url, key=key).stdout


def test_each_start_prints_a_link_until_an_admin_can_sign_in(tmp_path):
    def links(server):
        return re.findall(r"welcome\?token=(\S+)", server.wait_until_ready().log.read_text())

    with closing(Server("api", tmp_path, admin_key="")) as server:
        (unused,) = links(server)
    with closing(Server("api", tmp_path, admin_key="")) as server:
        (token,) = links(server)
        for secret, status in ((unused, 410), (token, 303)):
            form = {"token": secret, "password": "ten or more letters"}
            assert httpx.post(f"{server.url}/welcome", data=form).status_code == status
    with closing(Server("api", tmp_path, admin_key="")) as server:
        assert links(server) == []


def test_a_short_admin_key_is_refused_and_not_echoed(tmp_path):
    server = Server("serve", tmp_path, admin_key="hunter2")
    assert server.process.wait(30) == 1
    assert "32 characters" in server.log.read_text()
    assert "hunter2" not in server.log.read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_combiner_or_worker_outlives_serve(tmp_path, stop):
    with closing(Server("serve", tmp_path)) as server:
        combiner, worker = children(server.wait_until_ready().process.pid)
        server.process.send_signal(stop)
        assert server.process.wait(30) == (-stop if stop == signal.SIGKILL else 0)
        eventually(lambda: not (runs(combiner) or runs(worker)))


def age_keys(api, *which):
    api.db.write_now(lambda conn: conn.execute(keys.update().where(*which).values(created_at=0)))


def test_the_key_of_a_killed_serve_lapses_and_no_other_does(tmp_path):
    with ExitStack() as parts:
        api = parts.enter_context(Live(url := f"sqlite:///{tmp_path / 'db'}"))
        killed = parts.enter_context(closing(Server("serve", tmp_path, database_url=url)))
        killed.wait_until_ready().kill()
        (left,) = (key.id for key in api.admin.keys.list("consensus") if key.label == "linkify serve")
        namesake = api.client(api.admin.keys.create("consensus", label="linkify serve").key)
        living = api.client(secret := parts.enter_context(passing_combiner_key(api.db)))
        age_keys(api, keys.c.digest != digest(secret))
        parts.enter_context(closing(Server("api", tmp_path, database_url=url))).wait_until_ready()
        eventually(lambda: left not in [key.id for key in api.admin.keys.list("consensus")])
        assert {client.me().name for client in (living, namesake, api.combiner)} == {"consensus"}


@pytest.fixture
def quick_renewal(monkeypatch):
    monkeypatch.setattr(temporary_keys, "RENEWAL", 0.05)


def test_a_living_serve_renews_its_key_and_gets_it_back_and_it_cannot_be_revoked(quick_renewal, api):
    def own():
        return [key for key in api.admin.keys.list("consensus") if key.label == "linkify serve"]

    def age_until_renewed():
        age_keys(api)
        eventually(lambda: [key for key in own() if key.created_at.year > 1970])

    with passing_combiner_key(api.db) as key:
        age_until_renewed()
        api.db.write_now(temporary_keys.renew, temporary_keys.new_secret())
        age_keys(api, keys.c.digest != digest(key))
        eventually(lambda: len(own()) == 1)
        api.db.write_now(temporary_keys.delete, key)  # As another API would, after an outage.
        (returned,) = eventually(own)
        assert api.client(key).me().name == "consensus"
        with refused(409, "built-in combiner"):
            api.admin.keys.revoke(returned.id)
        age_until_renewed()
        assert api.client(key).me().name == "consensus"
    assert own() == []
    api.db.write_now(temporary_keys.renew, temporary_keys.new_secret())
    age_keys(api)
    eventually(lambda: own() == [])


def test_the_demos_consensus_ranks_best_and_knows_its_precision_and_its_curl_line_works(tmp_path):
    with closing(Demo(tmp_path)) as demo:
        shown = demo.wait_until_ready().output
        key, url = re.search(r"curl -H 'Authorization: (.*?)' '(.*)'", shown).groups()
        assert httpx.get(url, headers={"Authorization": key}).json()["items"]
    rows = re.findall(r"^(\w+) +([\d.]+) +[\d.]+ +([\d.]+)$", shown, re.M)
    precision, ranking = ({row[0]: float(row[column]) for row in rows} for column in (1, 2))
    assert ranking.pop("consensus") >= max(ranking.values()) > 0.75
    stated = float(re.search(r"states a precision of (\d\.\d+)", shown).group(1))
    assert abs(stated - precision["consensus"]) <= 0.10


def test_separate_parts_lose_no_vote_when_redis_or_a_combiner_dies(postgres, redis, tmp_path):
    settings = {"database_url": postgres.new_database(), "redis_url": redis.url, "combiner_key": COMBINER_KEY}
    with ExitStack() as parts:
        # Both migrate the empty database at once.
        apis = [parts.enter_context(closing(Server("api", tmp_path, **settings))) for _ in range(2)]
        worker = {"url": apis[0].url, "redis_url": redis.url, "api_key": COMBINER_KEY}
        combiner = parts.enter_context(closing(Process("combiner", log=tmp_path / "combiner.log", **worker)))
        client = parts.enter_context(Client([api.wait_until_ready() for api in apis][1].url, ADMIN_KEY))

        def vote(name):
            client.upload([{"resource": name, "concept": "c", "vote": 1}], "v", create=True, base_url=SITE)

        vote("first")
        client.scopes.wait("about:v", timeout=30)
        redis.process.send_signal(signal.SIGSTOP)
        vote("while frozen")
        redis.close()
        vote("while down")
        redis.start()
        client.scopes.wait("about:v", timeout=30)
        combiner.kill()
        vote("with no combiner")
        combiner.start()
        client.scopes.wait("about:v", timeout=30)
        assert len(client.related(f"{apis[0].url}/concepts/v/c")) == 4
