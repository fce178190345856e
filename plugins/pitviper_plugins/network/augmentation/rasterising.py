"""Drawing tapered limbs with a depth buffer."""

import math

import numpy as np

from pitviper import kernel
from pitviper.types import Array


@kernel(fastmath=True)
def rasterise(limbs: Array, shades: Array, folds: Array, height: int, width: int) -> Array:
    """(H, W, 3): the opacity, the shade, and how squarely the surface faces the camera.

    `limbs` is (N, 2, 4): across, down, nearness and radius at both ends, in pixels. `shades` is
    (N, 3): the shade at both ends, and how deep the pattern `folds` lies on it.
    """
    drawn = np.zeros((height, width, 3), np.float32)
    nearest = np.full((height, width), -1e9, np.float32)
    for index in range(len(limbs)):
        x0, y0, z0, r0 = limbs[index, 0]
        x1, y1, z1, r1 = limbs[index, 1]
        dx, dy, reach = x1 - x0, y1 - y0, max(r0, r1) + 1
        length = math.sqrt(dx * dx + dy * dy) + 1e-3
        for y in range(max(int(min(y0, y1) - reach), 0), min(int(max(y0, y1) + reach), height)):
            for x in range(max(int(min(x0, x1) - reach), 0), min(int(max(x0, x1) + reach), width)):
                along = ((x + 0.5 - x0) * dx + (y + 0.5 - y0) * dy) / length
                aside = ((x + 0.5 - x0) * dy - (y + 0.5 - y0) * dx) / length
                if abs(aside) > reach:
                    continue
                # A foreshortened limb shows its ends in front of its middle.
                for t in (min(max(along / length, 0.0), 1.0), 0.0, 1.0):
                    radius = r0 + t * (r1 - r0)
                    bulge = radius**2 - aside**2 - (along - t * length) ** 2
                    if bulge <= 0 or z0 + t * (z1 - z0) + math.sqrt(bulge) <= nearest[y, x]:
                        continue
                    nearest[y, x] = z0 + t * (z1 - z0) + math.sqrt(bulge)
                    # Folds run round a limb rather than along it.
                    row = int(1.5 * along + 0.4 * aside + 37 * index + 64) % folds.shape[0]
                    column = int(0.7 * aside + 53 * index + 64) % folds.shape[1]
                    first, last, depth = shades[index]
                    drawn[y, x, 0] = 1
                    drawn[y, x, 1] = first + t * (last - first) + depth * folds[row, column]
                    drawn[y, x, 2] = math.sqrt(bulge) / radius
    return drawn
