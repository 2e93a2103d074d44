from contextlib import closing
from itertools import count

import pytest

from linkify import Client
from testkit import servers

LESSONS = {
    "magnets": "A magnet has two poles. A compass needle turns in its field, and iron is attracted.",
    "sound": "Sound is a wave in air. Its pitch is its frequency, and an echo is its reflection.",
    "heat": "Heat flows from hot to cold. A thermometer shows the temperature of boiling water.",
    "light": "A lens bends a ray of light. A mirror forms an image, and a prism gives colours.",
}
EXERCISES = {
    "compass": ("magnets", "Why does a compass needle turn near iron?"),
    "echo": ("sound", "Does an echo have the same pitch?"),
    "kettle": ("heat", "What temperature does the thermometer show in boiling water?"),
    "prism": ("light", "Draw the ray through a prism and a lens."),
}


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with closing(servers.Server("serve", tmp_path_factory.mktemp("taggers"))) as served:
        yield served.wait_until_ready()


class Course:
    """Four lessons and an exercise on each, under a site and in a vocabulary of their own."""

    numbers = count()

    def __init__(self, admin):
        self.admin, self.name = admin, f"course{next(self.numbers)}"
        self.site, self.scope = f"https://{self.name}.example/", f"about:{self.name}"
        self.truth = {self.site + name: {key} for name, (key, _) in EXERCISES.items()}
        admin.vocabularies.create(name=self.name)
        for key, text in LESSONS.items():
            admin.concepts.create(vocabulary=self.name, key=key)
            admin.links.create(self.add(key, text, "lesson"), key, relation="teaches", vocabulary=self.name)
        for name, (_, text) in EXERCISES.items():
            self.add(name, text)

    def add(self, name, text, kind="exercise"):
        return self.admin.resources.create(url=self.site + name, text=text, kind=kind).url

    def actor(self, name, kind="person", **flags):
        return self.admin.actors.create(f"{name}-{self.name}", kind, **flags)

    def cli(self, *arguments, **options):
        return servers.linkify(*arguments, "--vocabulary", self.name, url=self.admin.session.url, **options)


@pytest.fixture
def course(server):
    with Client(server.url, servers.ADMIN_KEY) as admin:
        yield (course := Course(admin))
        # A later test must not meet the jobs that this one's votes would start.
        admin.jobs.retrain(vocabulary=course.name, taggers=[])
        for resource in list(admin.resources.list()):
            admin.resources.delete(resource.id, force=True)
        for actor in list(admin.actors.list(kind="algorithm")):
            if actor.name != "consensus":
                admin.actors.delete(actor.name, force=True)
