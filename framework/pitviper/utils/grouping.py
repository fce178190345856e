"""Sorting items by a key."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def unique(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, Item]:
    """The items by key, without those that share one."""
    return {shared: group[0] for shared, group in grouped(items, key).items() if len(group) == 1}
