"""Makes the filter that tells, from a word's length and first four bytes, that it is no keyword.

The filter has eight bits, and each keyword is given one. A word passes if, for some bit, each of
its nibbles is that of some keyword with that bit. So keywords that are alike should share a bit.
"""

import math
from collections.abc import Iterable

BITS = 8
ROWS = 6
Nibbles = tuple[frozenset[int], ...]

# About how often a word of code has each length, and each low nibble in a letter's place.
LENGTHS = [0, 10, 6, 12, 16, 11, 10, 8, 6, 5, 4, 3, 2, 2, 1, 8]
LETTERS = [4, 8, 9, 11, 12, 16, 3, 3, 3, 8, 1, 1, 4, 3, 7, 9]
WEIGHTS = [LENGTHS, [0, 0, 0, 0, 2, 1, 5, 3] + [0] * 8, *[LETTERS] * 4]


def nibbles_of(keyword: str) -> Nibbles:
    """Whatever follows a short keyword, it has to pass."""
    places = (frozenset({ord(byte) & 15}) for byte in keyword[:4])
    anything = [frozenset(range(16))] * (4 - len(keyword))
    return (
        frozenset({min(len(keyword), 15)}),
        frozenset({ord(keyword[0]) >> 4}),
        *places,
        *anything,
    )


def joined(a: Nibbles, b: Nibbles) -> Nibbles:
    return tuple(x | y for x, y in zip(a, b, strict=True))


def share(nibbles: Nibbles) -> int:
    """In proportion to how many words pass."""
    return math.prod(
        sum(weights[n] for n in row) for weights, row in zip(WEIGHTS, nibbles, strict=True)
    )


def make(keywords: Iterable[str]) -> list[list[int]]:
    """Starts with a group for each keyword, and joins the cheapest pair until eight are left."""
    groups = [nibbles_of(keyword) for keyword in keywords]
    shares = {group: share(group) for group in groups}
    costs: dict[tuple[Nibbles, Nibbles], int] = {}

    def cost(pair: tuple[Nibbles, Nibbles]) -> int:
        if pair not in costs:
            costs[pair] = share(joined(*pair)) - shares[pair[0]] - shares[pair[1]]
        return costs[pair]

    while len(groups) > BITS:
        a, b = min(((a, b) for i, a in enumerate(groups) for b in groups[:i]), key=cost)
        groups.remove(a)
        groups[groups.index(b)] = joined(a, b)
        shares[joined(a, b)] = share(joined(a, b))
    return [
        [sum(1 << bit for bit, group in enumerate(groups) if n in group[row]) for n in range(16)]
        for row in range(ROWS)
    ]
