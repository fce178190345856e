"""The built wheel, in a fresh environment outside the checkout. `.ci/run` prepares it."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def run(tmp_path):
    if not os.environ.get("PITVIPER_WHEEL_ENV"):
        pytest.skip("set PITVIPER_WHEEL_ENV to an environment that has the wheel installed")
    programs = Path(os.environ["PITVIPER_WHEEL_ENV"], "bin")

    def command(program, *words):
        done = subprocess.run(
            [programs / program, *words], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return command


def test_the_demo_and_detect_run(run, tmp_path):
    assert "site-packages" in run("python", "-c", "import pitviper; print(pitviper.__file__)")
    run("pitviper", "demo")
    assert (tmp_path / "pitviper-demo/demo.png").is_file()
    run("pitviper", "demo", "--dataset", "walkers")
    lines = run("pitviper", "detect", "walkers/test/thermal", "--min-height", "40").splitlines()
    assert sum(len(json.loads(line)["detections"]) for line in lines) > len(lines) == 24


def test_a_generated_feature_installs_beside_it_and_is_compared(run, tmp_path):
    run("pitviper", "new-plugin", "feature", "my-edges")
    run("python", "-m", "pip", "install", "./pitviper-my-edges")
    assert "from pitviper-my-edges" in run("pitviper", "plugins", "my-edges")
    run("pitviper", "demo", "--dataset", "walkers")
    data = ["--train", "walkers/train", "--test", "walkers/test", "--out", "report"]
    run("pitviper", "compare", "sdh-msrc", "--swap", "feature=sdh,my-edges", *data)
    table = min((tmp_path / "report").glob("*.csv"))
    assert any("my-edges" in " ".join(row) for row in csv.reader(table.read_text().splitlines()))
