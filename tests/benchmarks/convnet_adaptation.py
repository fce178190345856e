"""Adapt a model that has not seen LLVIP to 50 frames of one of its cameras, and score later ones.

Give it the MSRS-only model of docs/models/convnet.md. It trains for a few minutes.
"""

import os
import sys
import time

from timing import DATA, report

import pitviper
from pitviper.evaluation import evaluate
from pitviper.training import train

if len(sys.argv) < 2:
    print(__doc__)
    sys.exit()
os.environ["PITVIPER_THREADS"] = "1"
samples = list(pitviper.load_dataset(DATA / "llvip" / "train"))
started = time.process_time()
adapted = train(sys.argv[1], samples[:50])
report("Seconds of CPU to adapt", time.process_time() - started, 180)
for name, detector in (("before", pitviper.load(sys.argv[1])), ("after", adapted)):
    figures = evaluate(detector, samples[60:]).figures
    print(name, {key: figures[key] for key in ("miss_rate", "people", "found", "false_alarms")})
