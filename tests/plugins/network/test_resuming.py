import logging
from dataclasses import replace

import cv2
import numpy as np
import pytest

import pitviper
from pitviper.testing import scene

pytest.importorskip("torch")
from pitviper_plugins.network.training import loop, stepping

STEPS = 6


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Training on a folder in YOLO's layout, with a checkpoint after each step."""
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    (data := tmp_path / "data").mkdir()
    for number, sample in enumerate(scene.samples()[:4]):
        frame = sample.frame("thermal")
        cv2.imwrite(str(data / f"{number}.png"), frame.grey)
        rows = np.hstack(
            [pitviper.boxes.centres(sample.people), pitviper.boxes.sizes(sample.people)]
        )
        np.savetxt(data / f"{number}.txt", rows / np.tile(frame.size, 2), "0 %f %f %f %f")
    (tmp_path / "net.yaml").write_text(f"candidate: {{use: convnet, steps: {STEPS}, batch: 2}}")
    return "train", tmp_path / "net.yaml", data, "--threads", 1, "--out"


def test_a_resumed_run_ends_as_an_unbroken_one(cli, command, tmp_path, monkeypatch):
    whole, broken = tmp_path / "whole.pitviper", tmp_path / "broken.pitviper"
    assert cli(*command, whole)[0] == 0
    step, taken = stepping.Stepper.step, []

    def interrupted_once(*arguments):
        taken.append(1)
        if len(taken) == 4:
            raise KeyboardInterrupt
        step(*arguments)

    monkeypatch.setattr(stepping.Stepper, "step", interrupted_once)
    assert cli(*command, broken)[0] == 130
    code, _, said = cli(*command, broken)
    assert (code, "--resume" in said) == (2, True)
    code, _, said = cli(*command, broken, "--resume", "--seed", 5)
    assert (code, "another recipe" in said) == (2, True)
    assert cli(*command, broken, "--resume")[0] == 0
    assert len(taken) == STEPS + 1
    assert broken.read_bytes() == whole.read_bytes()
    assert not list(tmp_path.glob("*.checkpoint"))


def test_a_file_that_is_no_checkpoint_is_left_alone(cli, command, tmp_path):
    (other := tmp_path / "mine.pitviper.checkpoint").write_text("notes")
    code, _, said = cli(*command, tmp_path / "mine.pitviper", "--resume")
    assert (code, "not a checkpoint" in said, other.read_text()) == (2, True, "notes")


def test_held_out_frames_give_a_validation_figure(caplog):
    from pitviper_plugins.sensors.simulated import Simulated

    first = Simulated(people=3, person_height=60, width=320, height=240).sample(0)
    image = first.frame("thermal").image
    samples = [replace(first, name=str(n), images={"thermal": lambda: image}) for n in range(100)]
    overrides = {"candidate.steps": 1, "candidate.batch": 2, "feature": None, "classifier": None}
    with caplog.at_level(logging.INFO, "pitviper_plugins"):
        pitviper.train("thermal", samples, overrides=overrides)
    assert float(caplog.text.partition("validation AP50 ")[2].split()[0].rstrip(".")) > 90
