import os
import signal
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not os.environ.get("PITVIPER_DATA"):
        pytest.skip("set PITVIPER_DATA to run the tests on real data")
    return Path(os.environ["PITVIPER_DATA"])


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: cli("detect", path) gives (code, out, err)."""
    from pitviper.cli import run

    def invoke(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return invoke


@pytest.fixture(autouse=True)
def _environment_restored():
    """`--threads` writes to the environment."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    """A trained model of the toy plugins, which needs `--plugin toys.FILE`."""
    from tests import toys

    folder = tmp_path_factory.mktemp("toy")
    toys.train(folder).save(folder / "toy.pitviper")
    return folder / "toy.pitviper"
