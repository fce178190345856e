"""Side-by-side timing. Import this first: it holds the libraries to one thread."""

import os
import statistics
import time
from pathlib import Path

from pitviper.utils.parallel import limit_threads

limit_threads(None)
DATA = Path(os.environ["PITVIPER_DATA"])
PEER = DATA / "peers" / "yolov5nu-msrs.onnx"


def yolo_frame():
    """A function that runs the YOLO peer's bare network on one 640x480 frame, on one thread."""
    import numpy as np
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(PEER, options, providers=["CPUExecutionProvider"])
    frame = np.random.default_rng(0).random((1, 3, 480, 640), np.float32)
    return lambda *_: session.run(None, {session.get_inputs()[0].name: frame})


def side_by_side(functions, inputs, clock=time.process_time, turn=10):
    """Each function's median milliseconds over the inputs. They take turns, so drift cancels."""
    times = {name: [] for name in functions}
    for start in range(0, len(inputs), turn):
        for name, function in functions.items():
            function(inputs[start])
            for item in inputs[start : start + turn]:
                before = clock()
                function(item)
                times[name].append(1000 * (clock() - before))
    return {name: statistics.median(values) for name, values in times.items()}


def report(what, measured, target, at_most=True):
    met = measured <= target if at_most else measured >= target
    bound = "at most" if at_most else "at least"
    print(f"{what}: {measured:.4g} (target {bound} {target:.4g}) {'met' if met else 'MISSED'}")
