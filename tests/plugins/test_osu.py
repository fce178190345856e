"""The recipes for a fixed camera on the two OSU sequences, and on another camera."""

from dataclasses import replace

import numpy as np
import pytest

import pitviper
from pitviper import Sample, boxes
from pitviper.evaluation import evaluate
from pitviper.streams.samples import detect_samples

TARGETS = {"sdh-msrc": (157, 8), "fixed-camera": (163, 1)}
BASELINES = ["inertia-msrc", "lbp-msrc", "hog-msrc", "sdh-src", "sdh-svm", "hog-svm"]
FORMS = {
    "plain": lambda image: image,
    "mirrored": lambda image: image[:, ::-1],
    "inverted": lambda image: 255 - image,
    "16-bit": lambda image: 7000 + 5 * image.astype(np.uint16),
}


@pytest.fixture(scope="module")
def osu(data):
    """The two sequences that the targets are set on."""
    return [s for s in pitviper.load_dataset(data / "osu") if s.sequence in ("00001", "00002")]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("recipe", TARGETS)
def test_the_targets_hold_however_the_frames_are_stored(osu, recipe, form):
    samples = [
        replace(
            sample,
            images={"thermal": lambda sample=sample: FORMS[form](sample.frame("thermal").image)},
            people=boxes.mirror(sample.people, 360) if form == "mirrored" else sample.people,
        )
        for sample in osu
    ]
    figures = evaluate(pitviper.load(recipe), samples, protocol="osu").figures
    fewest, most = TARGETS[recipe]
    assert (
        figures["people"] == 165 and figures["found"] >= fewest and figures["false_alarms"] <= most
    )


@pytest.mark.parametrize("recipe", BASELINES)
def test_each_baseline_detects_without_training(osu, recipe):
    figures = evaluate(pitviper.load(recipe), osu, protocol="osu").figures
    assert figures["found"] >= 100 and figures["false_alarms"] <= 8


@pytest.mark.parametrize("recipe", TARGETS)
def test_the_one_person_in_the_camp_is_found_once_a_frame(data, recipe):
    paths = sorted((data / "clips" / "tno-camp").iterdir())
    samples = [Sample(path.name, {"thermal": path}) for path in paths]
    counts = [len(found) for _, found in detect_samples(pitviper.load(recipe), samples, 0.5)]
    assert max(counts) == 1 and sum(counts) >= 29
