"""Prints the small matrices of a MATLAB file as JSON.

It is run as a script, because SciPy's reader can take its process down on a damaged file.
"""

import json
import math
import sys

from scipy.io import loadmat, whosmat

_MAX_VALUES = 16


def _print_matrices(path: str, names: list[str]) -> None:
    small = [
        name
        for name, shape, kind in whosmat(path)
        if name in names and kind == "double" and math.prod(shape) <= _MAX_VALUES
    ]
    values = loadmat(path, variable_names=small)
    print(json.dumps({name: values[name].squeeze().tolist() for name in small}))


if __name__ == "__main__":
    try:
        _print_matrices(sys.argv[1], sys.argv[2:])
    except NotImplementedError:
        sys.exit("MATLAB 7.3 is not read; save it with `save -v7`")
