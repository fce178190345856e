"""`sliding-window` + `hog` + `svm` against OpenCV 4's people detector, over the same windows.

OpenCV 5 has no such detector, so give it a Python of its own:

    python -m venv opencv4 && opencv4/bin/pip install opencv-python-headless==4.14.0.94
    python tests/benchmarks/hog_speed.py opencv4/bin/python
"""

import subprocess
import sys
import tracemalloc

from timing import DATA, report, side_by_side

import pitviper
from pitviper.sample import spread

# It answers each path with its milliseconds and the number of windows that it has looked at.
PEER = """
import sys, time, cv2
cv2.setNumThreads(1)
hog = cv2.HOGDescriptor()
hog.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
for line in sys.stdin:
    image = cv2.imread(line.strip(), cv2.IMREAD_GRAYSCALE)
    before = time.process_time()
    hog.detectMultiScale(image, winStride=(8, 8), padding=(24, 24), scale=2 ** (1 / 8))
    spent = time.process_time() - before
    sides = [[round(side / 2 ** (level / 8)) for side in image.shape] for level in range(64)]
    windows = sum(((h - 80) // 8 + 1) * ((w - 16) // 8 + 1) for h, w in sides if h >= 128 <= 2 * w)
    print(1000 * spent, windows, flush=True)
"""
SAME_WINDOWS = {
    "candidate": {"use": "sliding-window", "min_height": 96, "max_height": 360, "per_octave": 8},
    "feature": {"use": "hog", "cell": 8, "span": 12, "window": [16, 8]},
    "nms": {"overlap": 0.3},
    "training": {"positives": 600, "negatives": 2000, "mining_rounds": 1, "min_height": 50},
}

if len(sys.argv) != 2:
    sys.exit(__doc__)
training = spread(pitviper.load_dataset(DATA / "msrs" / "train"), 90)
detector = pitviper.train("hog-svm", training, overrides=SAME_WINDOWS)
samples = spread(pitviper.load_dataset(DATA / "msrs" / "test"), 30)
images = {sample: sample.frame("thermal").image for sample in samples}
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
answers = []
with subprocess.Popen([sys.argv[1], "-c", PEER], **pipes) as peer:

    def ask(sample):
        print(sample.images["thermal"], file=peer.stdin)
        answers.append([float(word) for word in peer.stdout.readline().split()])

    ours = side_by_side({"ours": lambda s: detector.detect(images[s]), "peer": ask}, samples)[
        "ours"
    ]
theirs, windows = sorted(answers)[len(answers) // 2]
count = len(detector.propose(samples[0].frame("thermal")))
print(f"Ours: {ours:.1f} ms for {count} windows. OpenCV: {theirs:.1f} ms for {windows:.0f}.")
report("Time for each window, as a share of OpenCV's", ours / count / (theirs / windows), 1)
tracemalloc.start()
detector.detect(images[samples[0]])
matrix = count * len(detector.stages[0].classifier.state()["weights"]) * 4
print(
    f"Peak {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB; as one matrix {matrix / 1e6:.0f} MB."
)
