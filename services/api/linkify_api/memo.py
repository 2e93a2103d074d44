"""Keeps what is slow to work out from the database for as long as its inputs stay the same."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    """One value for each of the most recently used subjects. Threads share the values."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._kept = OrderedDict[Hashable, tuple[object, T]]()

    def get(
        self,
        subject: Hashable,
        stamp: object,
        compute: Callable[[], T],
        suffices: Callable[[T], bool] = lambda _: True,
    ) -> T:
        """The stamp is read in the same snapshot as the inputs, and must change whenever they do."""
        kept = self._kept.get(subject)
        if kept is None or kept[0] != stamp or not suffices(kept[1]):
            kept = stamp, compute()
        with self._lock:
            self._kept[subject] = kept
            self._kept.move_to_end(subject)
            if len(self._kept) > self._most:
                self._kept.popitem(last=False)
        return kept[1]
