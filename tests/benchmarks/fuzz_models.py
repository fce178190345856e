"""Damage the built-in models in every way for some seconds (default 120): only our errors may come.

Bytes of the file are changed, which the ZIP's checksums mostly catch; so are the values of its
recipe and the contents and shapes of its arrays, which they cannot.
"""

import copy
import random
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import pitviper
import pitviper_recipes
from pitviper.recipes import model_file
from pitviper.testing import scene

warnings.simplefilter("ignore", RuntimeWarning)  # absurd weights overflow
ODD = [
    None,
    -1,
    0,
    1,
    2,
    3,
    7,
    0.001,
    1e9,
    2**63,
    "",
    "x",
    True,
    [],
    {},
    [1],
    [0, 0],
    {"use": "hog"},
]
dice = random.Random(0)
paths = sorted(Path(pitviper_recipes.__file__).parent.glob("*.pitviper"))
originals = [(model_file.read_header(path), model_file.read_arrays(path)) for path in paths]


def slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def damaged(array):
    changed, choice = np.array(array), dice.randrange(5)
    if choice == 0:
        return changed.astype(dice.choice("?bBhifd"))
    if choice == 1 or not changed.size:
        return dice.choice([changed.ravel(), changed[None], changed.T])
    if choice == 2 and changed.ndim:
        return changed.take(range(dice.randrange(3)), dice.randrange(changed.ndim), mode="clip")
    value = np.array(dice.choice([-1, 0, 255, 2**15, 2**31 - 1, -(2**31), 1e30])).astype(
        changed.dtype
    )
    changed.flat[dice.randrange(changed.size) if choice == 3 else slice(None)] = value
    return changed


outcomes, end = Counter(), time.monotonic() + float(sys.argv[1] if sys.argv[1:] else 120)
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "fuzzed.pitviper"
    while time.monotonic() < end:
        header, arrays = copy.deepcopy(dice.choice(originals))
        if (kind := dice.randrange(5)) < 2:
            node, key = dice.choice(list(slots(header.recipe)))
            node[key] = copy.deepcopy(dice.choice(ODD))
        elif kind < 4:
            key = dice.choice(list(arrays))
            arrays[key] = damaged(arrays[key])
        model_file.write(path, header, arrays)
        if kind == 4:
            content, key = bytearray(path.read_bytes()), "bytes"
            content[dice.choice([1, -1]) * dice.randrange(600)] = dice.randrange(256)
            path.write_bytes(content)
        try:
            detector = pitviper.load(path)
            for moment in range(3):
                people = detector.detect(scene.image(detector.bands[0], moment), min_score=0)
                assert np.isfinite(people.xyxy).all() and np.isfinite(people.confidence).all()
            outcomes["ran"] += 1
        except pitviper.PitviperError:
            outcomes["refused"] += 1
        except Exception as error:
            outcomes[f"FAILED on {key} of {header.recipe.get('description')}: {error!r}"] += 1
print(*(f"{count} {outcome}" for outcome, count in outcomes.most_common()), sep="\n")
sys.exit(len(outcomes.keys() - {"ran", "refused"}))
