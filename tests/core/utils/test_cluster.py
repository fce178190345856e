"""`--jobs` and `--cluster`, with a real scheduler and workers on loopback."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

import psutil
import pytest

from pitviper import PitviperError
from pitviper.streams.batch import Batch
from pitviper.utils.cluster import Workers
from pitviper_plugins.sensors.images import Images
from tests import labelled, toys
from tests.footage import eventually

# The first worker to reach its recording's fourth frame is killed there.
FATAL = """
import os, signal
from pathlib import Path
from tests.toys import Drifting

class Fatal(Drifting):
    name = "fatal"

    def propose(self, frame):
        if frame.index == 3 and "DOOMED_MARK" in os.environ:
            try:
                Path(os.environ["DOOMED_MARK"]).touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            except FileExistsError:
                pass
        return super().propose(frame)
"""

STUCK = """
import os, time
from tests.toys import Blobs

class Stuck(Blobs):
    name = "stuck"

    def propose(self, frame):
        time.sleep(300 if frame.index >= 3 and "STICK" in os.environ else 0)
        return super().propose(frame)
"""


@pytest.fixture
def words(tmp_path, toy_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [toys.write_frames(tmp_path / f"night{n}", range(n, 8)).name for n in range(4)]
    return ["detect", *folders, "--model", toy_model, "--plugin", toys.FILE]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    environment = os.environ | {
        "DOOMED_MARK": str(folder / "killed"),
        "PYTHONPATH": str(toys.FILE.parents[1]),
    }
    common = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"]
    scheduler = ["scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        for role in (scheduler, worker, worker):
            command = [sys.executable, "-m", "dask", *role, *common]
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.send_signal, signal.SIGKILL)
        with distributed.Client(scheduler_file=folder / "scheduler.json", timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        yield json.loads((folder / "scheduler.json").read_text())["address"], folder / "killed"


def test_jobs_equal_a_serial_run(cli, words):
    words += ["--set", "candidate=toy-drifting"]
    serial = cli(*words)
    assert len(serial[1].splitlines()) == 8 + 7 + 6 + 5
    assert cli(*words, "--jobs", 2) == serial


def test_a_cluster_of_one_thread_does_the_work():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    options |= {"processes": False, "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as alone:
        workers = Workers(cluster=alone.scheduler_address)
        (thread,) = workers.map(lambda _: threading.get_ident(), [None])
    assert thread != threading.get_ident()


def test_a_dead_job_is_an_error():
    with pytest.raises(PitviperError, match="worker process died"):
        list(Workers(2).map(os._exit, [1]))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ended_jobs_leave_lines_to_resume_and_no_process(cli, words, tmp_path, ending):
    (tmp_path / "stuck.py").write_text(STUCK)
    words += ["--plugin", "stuck.py", "--set", "candidate=stuck"]
    out, environment = tmp_path / "out.jsonl", {"STICK": "1", "PYTHONPATH": toys.FILE.parents[1]}
    command = [sys.executable, "-m", "pitviper", *words, "--jobs", "2", "--out", out]
    with subprocess.Popen(command, env=os.environ | environment) as run:
        try:
            eventually(lambda: out.exists() and out.read_text().count("\n") == 3, 120)
            children = psutil.Process(run.pid).children(recursive=True)
        finally:
            run.send_signal(ending)
    assert len(children) >= 2
    eventually(lambda: not any(map(is_alive, children)), 60)
    assert cli(*words, "--out", out, "--resume")[0] == 0
    assert out.read_text() == cli(*words)[1]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_compare_on_a_cluster_equals_a_serial_run(cli, cluster, toy_model, tmp_path):
    words = ["compare", toy_model, "--test", labelled.scene_set(tmp_path, range(5)), "--json"]
    words += ["--plugin", toys.FILE, "--swap", "classifier.margin=0,1"]
    serial, spread = (
        re.sub(r'"ms_per_frame": [\d.e-]+', "", cli(*words, *more)[1])
        for more in ([], ["--cluster", cluster[0]])
    )
    assert "miss_rate" in serial
    assert spread == serial


def test_a_killed_worker_loses_and_repeats_no_frame(cli, words, cluster, tmp_path):
    address, killed = cluster
    (tmp_path / "fatal.py").write_text(FATAL)
    words += ["--plugin", "fatal.py", "--set", "candidate=fatal"]
    serial = cli(*words)
    assert cli(*words, "--cluster", address)[:2] == serial[:2]
    assert (serial[0], killed.exists()) == (0, True)


def test_a_worker_that_lacks_a_plugin_says_so(cluster, toy_model):
    from pitviper import load

    with pytest.raises(
        PitviperError, match=r"(?s)On the worker .* needs the candidate 'toy-blobs'"
    ):
        list(Workers(cluster=cluster[0]).map(load, [toy_model]))


def test_a_worker_that_cannot_see_a_file_says_so(cluster, toy_model, tmp_path, caplog):
    batch = Batch(str(toy_model), plugins=[toys.FILE])
    unseen = [{"thermal": Images(path=tmp_path / "elsewhere")}]
    assert batch.run(unseen, [], workers=Workers(cluster=cluster[0])) == 2
    assert "On the worker" in (message := caplog.text)
    assert "elsewhere" in message


def test_jobs_render_what_a_serial_run_does(cli, words, tmp_path):
    def drawn(folder, *more):
        assert cli(*words, "--render", folder, *more)[0] == 0
        files = (tmp_path / folder).rglob("*.jpg")
        return {file.relative_to(tmp_path / folder): file.read_bytes() for file in files}

    serial = drawn("serial")
    assert len(serial) == 8 + 7 + 6 + 5
    assert drawn("spread", "--jobs", 2) == serial
