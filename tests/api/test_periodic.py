import threading

from linkify_api import periodic
from testkit.servers import eventually


def test_a_failing_task_is_done_again_and_a_hanging_one_does_not_hold_up_the_stop(monkeypatch, caplog):
    monkeypatch.setattr(periodic, "_TIMEOUT", 0.05)
    tries, thawed = [], threading.Event()

    def failing():
        tries.append(1)
        raise OSError("disk full")

    with periodic.repeating((0.01, failing), (0.01, thawed.wait)):
        eventually(lambda: len(tries) > 2)
    periodic.briefly(thawed.wait)
    thawed.set()
    assert "disk full" in caplog.text
