"""From recipes and swaps to the list of what is compared."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from pitviper.errors import PitviperError
from pitviper.recipes import Recipe, read_recipe
from pitviper.recipes.recipe import for_each_detector
from pitviper.recipes.registry import Registry

MAX_ENTRIES = 1000


class Entry(NamedTuple):
    """One recipe with its changes, as plain data that another process can read again."""

    name: str
    reference: str
    overrides: tuple[str, ...]
    samples: int | None = None

    def read(self, registry: Registry) -> Recipe:
        return read_recipe(self.reference, self.overrides, registry)


def parse_swaps(texts: Iterable[str]) -> dict[str, list[str]]:
    """`feature=sdh,hog` and the like. A comma inside brackets is part of its value."""
    swaps: dict[str, list[str]] = {}
    for text in texts:
        key, _, listed = text.partition("=")
        values, depth = [""], 0
        for character in listed:
            depth += (character in "[{") - (character in "]}")
            if character == "," and not depth:
                values.append("")
            else:
                values[-1] += character
        if not key.strip() or not all(value.strip() for value in values):
            raise PitviperError(f"--swap takes KEY=A,B, as in feature.bins=10,20, not {text!r}.")
        swaps.setdefault(key.strip(), []).extend(value.strip() for value in values)
    return swaps


def entries(
    recipes: Sequence[str | Path],
    swaps: Mapping[str, Sequence[object]],
    samples: Sequence[int],
    seed: int | None,
    overrides: Sequence[str],
    registry: Registry,
) -> list[Entry]:
    """Each recipe with each combination of swaps, at each training size."""
    references = list(dict.fromkeys(map(str, recipes)))
    choices = [list(dict.fromkeys(f"{key}={v}" for v in values)) for key, values in swaps.items()]
    sizes: list[int | None] = [*dict.fromkeys(samples)] or [None]
    count = len(references) * math.prod(map(len, choices)) * len(sizes)
    if not 0 < count <= MAX_ENTRIES:
        raise PitviperError(f"A comparison has 1 to {MAX_ENTRIES} recipes, not {count:,}.")
    stems = Counter(Path(reference).stem for reference in references)
    made = []
    for size, reference, swapped in product(sizes, references, product(*choices)):
        label = Path(reference).stem if stems[Path(reference).stem] == 1 else reference
        words = [label] if len(references) > 1 or not swapped else []
        words += [*swapped, *([f"samples={size}"] if size is not None else [])]
        reference = registry.anchored(reference)
        # Naming a plugin resets its parameters, so the shorter keys go first.
        changes = sorted([*overrides, *swapped], key=lambda c: c.partition("=")[0].count("."))
        recipe = read_recipe(reference, changes, registry)
        training = {"seed": seed, "positives": size, "negatives": size}
        for key, value in training.items():
            if value is not None and any(swap.endswith(f"training.{key}") for swap in swaps):
                raise PitviperError(f"--swap training.{key} cannot go with --seed or --samples.")
            if value is not None:
                changes += for_each_detector(recipe, f"training.{key}={value}")
        made.append(Entry(" ".join(words), reference, tuple(changes), size))
    return made
