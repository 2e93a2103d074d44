"""Redis as hosts run it: with TLS, with limited users, or as a cluster."""

import asyncio
from contextlib import closing

import pytest
import redis as redis_py

from linkify import InputError
from linkify.runtime import queue
from testkit.proxy import self_signed
from testkit.servers import COMBINER_KEY, Process, Redis, Server, eventually, free_port, listens

pytestmark = pytest.mark.usefixtures("postgres")  # Which skips where the servers are not installed.
LEAST_RIGHTS = "~arq:* ~linkify:* +@read +@write +@transaction +@connection -@dangerous"


def outcome(url, caplog):
    """The word `combined` if a job gets through, or else the first warning of the combiner."""

    async def scene():
        done = []

        async def recombine(scope):
            done.append(scope)

        producer = queue.Producer(url)
        try:
            await producer.enqueue("combined", "1")
        except redis_py.RedisError as error:
            refused = queue.describe(error)
        else:
            refused = None
        await producer.close()
        task = asyncio.create_task(queue.answer(url, recombine, 1))
        async with asyncio.timeout(60):
            while not (done or caplog.messages):
                await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])
        assert bool(refused) != bool(done), refused
        return (done or caplog.messages)[0]

    queue.check_server(url)
    return asyncio.run(scene())


@pytest.mark.parametrize(
    ("rights", "password", "expected"),
    [
        (LEAST_RIGHTS, "secret", "combined"),
        ("~* +@all -info -dbsize", "secret", "combined"),
        ("~* +@all -@sortedset", "secret", "Redis refuses a command"),
        (LEAST_RIGHTS, "wrong", "Redis refuses the user or password"),
    ],
)
def test_a_limited_user_works_or_the_log_says_why_not(rights, password, expected, caplog):
    with closing(Redis("--user", "tagger", "on", ">secret", *rights.split())) as server:
        assert outcome(f"redis://tagger:{password}@127.0.0.1:{server.port}/1", caplog).startswith(expected)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("IP:127.0.0.1", "", "combined"),
        ("DNS:other.example", "", "Redis's certificate is not trusted"),
        ("DNS:other.example", "&ssl_check_hostname=false", "combined"),
        ("DNS:other.example", "&ssl_cert_reqs=none", "combined"),
    ],
)
def test_tls_checks_the_host_name_unless_told_not_to(name, options, expected, tmp_path, caplog):
    (certificate, key), port = self_signed(tmp_path, name), free_port()
    tls = (
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate,
        "--tls-key-file",
        key,
        "--tls-auth-clients",
        "no",
    )
    with closing(Redis(*tls)) as server:
        eventually(lambda: listens(port))
        url = server.url.replace("redis:", "rediss:").replace(f":{server.port}/", f":{port}/")
        assert outcome(f"{url}?ssl_ca_certs={certificate}{options}", caplog).startswith(expected)


@pytest.fixture
def cluster(tmp_path):
    options = "--cluster-config-file", tmp_path / "nodes.conf", "--cluster-port", free_port()
    with closing(Redis("--cluster-enabled", "yes", *options)) as server:
        yield server


def test_a_cluster_is_refused_with_or_without_slots_and_a_database_number(cluster):
    for assigned in (False, True):
        if assigned:
            with redis_py.Redis.from_url(cluster.url) as admin:
                admin.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        for number in "01":
            with pytest.raises(InputError, match="Redis Cluster"):
                queue.check_server(cluster.url[:-1] + number)


def test_an_api_and_a_combiner_stop_at_once_on_a_cluster(cluster, tmp_path):
    with closing(Server("api", tmp_path, redis_url=cluster.url)) as api:
        settings = {"url": api.url, "redis_url": cluster.url, "combiner_key": COMBINER_KEY}
        with closing(Process("combiner", log=tmp_path / "log", **settings)) as combiner:
            for process in (api, combiner):
                assert process.process.wait(120) == 1
                (line,) = process.log.read_text().splitlines()
                assert line.startswith("Error: LINKIFY_REDIS_URL names a Redis Cluster")


def test_a_redis_that_is_down_does_not_stop_the_start(redis, caplog):
    redis.close()
    assert outcome(redis.url, caplog).startswith("Cannot reach Redis")
