"""The time of `dual` against that of `thermal` plus `visible`, and what registration adds."""

import cv2
from timing import DATA, report, side_by_side

import pitviper
from pitviper.datasets import paired
from pitviper.sample import spread

thermal, visible, dual = map(pitviper.load, ("thermal", "visible", "dual"))
for name in ("msrs/test", "llvip/test", "flir/test"):
    pairs = [
        {band: sample.frame(band).image for band in dual.bands}
        for sample in spread(paired(pitviper.load_dataset(DATA / name)), 80)
    ]
    times = side_by_side(
        {
            "thermal": lambda pair: thermal.detect(pair["thermal"]),
            "visible": lambda pair: visible.detect(pair["visible"]),
            "dual": lambda pair: dual.detect(**pair),
        },
        pairs,
    )
    print(name, ", ".join(f"{recipe} {ms:.2f} ms" for recipe, ms in times.items()))
    report("  dual over both", times["dual"] / (times["thermal"] + times["visible"]), 0.6)

# The last set's frames are 640x512. Widen its visible ones to a GoPro's 1280x720.
homography = [[512 / 720, 0, -135.1], [0, 512 / 720, -0.1], [0, 0, 1]]
rig = pitviper.load("dual", {"registration.homography": homography})
for pair in pairs:
    enlarged = cv2.resize(pair["visible"], (900, 720))
    pair["visible"] = cv2.copyMakeBorder(enlarged, 0, 0, 190, 190, cv2.BORDER_REFLECT)
ms = side_by_side({"rig": lambda pair: rig.detect(**pair)}, pairs)["rig"]
print(f"dual on 640x512 and 1280x720, with registration: {ms:.2f} ms")
