import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from linkify import ApiError, Client
from linkify_api.db import batcher


def doubling(groups, may_be_slow=False):
    async def doubled(numbers):
        groups.append(numbers)
        await asyncio.sleep(0)
        if None in numbers:
            raise OSError("down")
        return [2 * number for number in numbers]

    return batcher.QueryBatcher(doubled, may_be_slow=may_be_slow)


def test_questions_asked_together_share_a_call_and_a_later_one_gets_its_own(monkeypatch):
    monkeypatch.setattr(batcher, "_MOST", 3)

    async def ask():
        ask = doubling(groups).ask
        first = [ask(number) for number in range(4)]
        first[1].cancel()
        await asyncio.sleep(0)
        assert [await first[at] for at in (0, 2, 3)] == [0, 4, 6]
        assert await ask(0) == 0

    groups = []
    asyncio.run(ask())
    assert groups == [[0, 1, 2], [3], [0]]


@pytest.mark.parametrize(("may_be_slow", "later"), [(False, [[3, 4]]), (True, [[3], [4]])])
def test_after_a_slow_answer_questions_that_may_be_slow_go_alone(monkeypatch, may_be_slow, later):
    monkeypatch.setattr(batcher, "_SLOW", -1)

    async def ask():
        ask = doubling(groups, may_be_slow).ask
        for numbers in ([1, 2], [3, 4]):
            await asyncio.gather(*map(ask, numbers))

    groups = []
    asyncio.run(ask())
    assert groups == [[1, 2], *later]


def test_a_failure_reaches_all_who_waited():
    async def ask():
        ask = doubling([]).ask
        for waiting in [ask(1), ask(None)]:
            with pytest.raises(OSError, match="down"):
                await waiting
        assert await ask(1) == 2

    asyncio.run(ask())


def test_searches_at_one_time_each_get_their_own_answer(api):
    names = [f"r{n}" for n in range(8)]
    api.course(resources=" ".join(names), concepts="a b c")
    api.publish(
        {(name, key): 0.6 + n / 100 - at / 20 for n, name in enumerate(names) for at, key in enumerate("ab")}
    )
    alone = {(name, limit): api.admin.related(name, limit=limit) for name in names for limit in (1, 2)}

    def search(turn):
        name, limit = names[turn % 8], 1 + turn % 3 % 2
        if turn % 5:
            return api.admin.related(name, limit=limit) == alone[name, limit]
        with Client(api.url, "lfy_wrong") as stranger, pytest.raises(ApiError, match="unknown or revoked"):
            stranger.related(name)
        return True

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(search, range(160)))
