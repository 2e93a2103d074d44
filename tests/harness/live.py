"""A live API in this process, on a fresh database, whose combining the test drives by hand."""

import threading
from contextlib import ExitStack

import numpy as np

from linkify import Client
from linkify.consensus.publication import Delta
from linkify.consensus.result import Pairs
from linkify.schemas.consensus import Fit
from linkify_api import server
from linkify_api.actors import first_keys
from linkify_api.settings import ApiSettings
from linkify_combiner.job import Jobs
from testkit.servers import ADMIN_KEY, COMBINER_KEY, WORKER_KEY

SITE = "https://example.org/"


class Live(ExitStack):
    def __init__(self, database_url, **settings):
        super().__init__()
        given = {
            "admin_key": ADMIN_KEY,
            "combiner_key": COMBINER_KEY,
            "redis_url": None,
            "link_after_import": 0,
        } | settings
        self.settings = ApiSettings(database_url=database_url, **given)
        self.db, _ = server.prepare(self.settings)
        listener = self.enter_context(server.listen("127.0.0.1", 0))
        self.url = server.url_of(listener)
        uvicorn = server.server_for(self.settings, self.db)
        self.app = uvicorn.config.app
        thread = threading.Thread(target=uvicorn.run, args=([listener],))
        thread.start()
        self.callback(thread.join)
        self.callback(setattr, uvicorn, "should_exit", True)
        self.admin, self.combiner = self.client(given["admin_key"]), self.client(COMBINER_KEY)
        self.admin.me()

    def client(self, key):
        client = self.enter_context(Client(self.url, key or "unused", retries=0))
        if key is None:
            del client.session.http.headers["Authorization"]
        return client

    def actor(self, name, kind="algorithm", **flags):
        return self.client(self.admin.actors.create(name, kind, **flags).key)

    def worker(self):
        """A client with a worker's key, which is stored only for the tests that ask for it."""
        self.db.write_now(first_keys.provide, ApiSettings(worker_key=WORKER_KEY))
        return self.client(WORKER_KEY)

    def combine(self):
        """Twice over, since a result may move a record that other scopes have read. Then all must have settled."""
        for _ in range(2):
            for scope in self.combiner.scopes.list(stale=True):
                Jobs(self.combiner).recombine(scope.name)
                assert not (status := self.combiner.scopes.get(scope.name)).stale, status.last_error
        assert [scope.name for scope in self.combiner.scopes.list(stale=True)] == []

    def course(self, resources="r1 r2 r3", concepts="a b c", vocabulary="topics", **options):
        """Resources with these keys, at SITE + key, and a vocabulary."""
        self.admin.vocabularies.create(name=vocabulary, **options)
        for key in concepts.split():
            self.admin.concepts.create(vocabulary=vocabulary, key=key)
        for key in resources.split():
            self.admin.resources.create(url=SITE + key, key=key, title=key, kind="exercise")

    def said(self, scope="about:topics"):
        """The tensor spelt out: (actor, resource, concept) to yes or no, silence under coverage included."""
        tensor = self.admin.scopes.tensor(scope)

        def name(actor, resource, concept):
            return (
                tensor.actors[actor].name,
                tensor.resources[resource].removeprefix(SITE),
                tensor.concepts[concept],
            )

        looked, votes = tensor.coverage, tensor.votes
        silent = {
            name(actor, resource, concept): False
            for actor, resource, span in zip(looked.actor, looked.resource, looked.span, strict=True)
            for concept in tensor.spans[span]
        }
        cast = zip(votes.actor, votes.resource, votes.concept, votes.yes, strict=True)
        return silent | {name(*cell): bool(yes) for *cell, yes in cast}

    def yeses(self, scope="about:topics"):
        return {cell for cell, yes in self.said(scope).items() if yes}

    def version(self, scope="about:topics"):
        return self.admin.scopes.get(scope).version

    def publish(self, probabilities, scope="about:topics"):
        """Set the consensus to {(resource key, concept key): probability}, as a rival combiner might."""
        ids = {node.key: node.id for node in self.admin.resources.list()}
        ids |= {node.key: node.id for node in self.admin.concepts.list(vocabulary=scope.partition(":")[2])}
        ends = np.array([[ids[name] for name in pair] for pair in probabilities]).reshape(-1, 2).T
        chance = np.array(list(probabilities.values()), float)
        base = self.combiner.scopes.consensus(scope).revision
        delta = Delta(self.version(scope), base, Pairs(*ends, chance, chance > 0.5), [], Fit(method="rival"))
        return self.combiner.scopes.publish(scope, delta)
