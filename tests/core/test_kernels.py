import os
import subprocess
import sys

SCRIPT = """
import logging
from pitviper import kernel

logging.basicConfig(level=logging.INFO)
print(kernel(lambda number: 2 * number)(21))
"""


def test_a_kernel_runs_with_nowhere_to_keep_it(tmp_path):
    (tmp_path / "double.py").write_text(SCRIPT)
    blocked = tmp_path / "__pycache__"  # a file in the folder's place stops even root
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))

    def run():
        command = [sys.executable, tmp_path / "double.py"]
        return subprocess.run(command, env=os.environ | homes, capture_output=True, text=True)

    done = run()
    assert done.stdout == "42\n"
    assert "set NUMBA_CACHE_DIR" in done.stderr
    blocked.unlink()
    assert "Later runs start at once" in run().stderr
    assert "Compiling" not in run().stderr
