"""Damage OSU and bbGt labels for some seconds each (default 150): only our errors may come."""

import contextlib
import io
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from pitviper import PitviperError, load_dataset
from pitviper.evaluation import score

LABELS = {
    "groundTruth.txt": b"% File Format:\n2\na.png 2 (1 8 22 66) (23 19 41 93) \nb.png 0\n",
    "annotations/a.txt": b"% bbGt version=3\nperson 8 9 22 61 1 0 0 0 0 0 0\n"
    b"people 30 10 40 70 0 31 11 20 30 1 0\n",
}
PIECES = [*b"nan inf - 1e999 1e-320 ( ) % . / ../ \\ 0 9999999 a.png \0 \xff".split(b" ")]
PIECES += [b" ", b"\n", b"\r", b"9" * 5000, "²٣".encode(), b""]
dice = random.Random(0)


def damaged(text):
    for _ in range(dice.randint(1, 4)):
        at, other = dice.randint(0, len(text)), dice.randint(0, len(text))
        piece = dice.choice([dice.choice(PIECES), dice.randbytes(1), text[other : other + 20]])
        text = text[:at] + piece + text[at + dice.choice([0, 0, 1, 3, 20]) :]
    return text


for name, clean in LABELS.items():
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, name)).parent.mkdir(exist_ok=True)
        for image in ("a.png", "b.png"):
            cv2.imwrite(f"{folder}/{image}", np.zeros((100, 100), np.uint8))
        outcomes, end = Counter(), time.process_time() + float((sys.argv[1:] or [150])[0])
        while time.process_time() < end:
            file.write_bytes(damaged(clean))
            try:
                with contextlib.redirect_stderr(io.StringIO()):
                    score(load_dataset(folder), {}, "kaist")
                outcomes["read"] += 1
            except PitviperError:
                outcomes["refused"] += 1
        print(name, dict(outcomes))
