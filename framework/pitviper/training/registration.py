"""The work of `pitviper register`: from a rig's footage to its registration."""

import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from pitviper import boxes
from pitviper.detection.fused import FusedDetector
from pitviper.detection.single import SingleDetector
from pitviper.detections import Detections
from pitviper.errors import PitviperError
from pitviper.frame import Frame, Frames
from pitviper.interfaces import Sensor
from pitviper.multiband.registration.fitting import Fit, fit_people, fit_points
from pitviper.multiband.registration.lenses import undistort
from pitviper.multiband.registration.points import read_points
from pitviper.multiband.registration.settings import Lens, RegistrationSettings
from pitviper.multiband.registration.warp import Registration
from pitviper.recipes import FusedRecipe
from pitviper.types import BANDS, Band, Boxes
from pitviper.utils.files import atomic, read_text
from pitviper.utils.parallel import ordered_map
from pitviper.utils.parsing import MAX_BYTES
from pitviper.utils.progress import progress

log = logging.getLogger(__name__)

_LIVE_STEP = 10
_MAX_STEP = 30
_MAX_PEOPLE = 12
_WORST_POINT = 0.02
"""A pair of points that misses by more, as a share of the thermal width, is a slip."""


@dataclass(frozen=True)
class Survey:
    """Estimates give the registration, how well it fits, and a frame pair to judge it by."""

    detector: FusedDetector
    sensors: Mapping[Band, Sensor]
    lenses: Mapping[Band, Lens]

    def pairs(self, count: int) -> Iterator[Frames]:
        """Up to `count` frame pairs, some way apart."""
        total = self.sensors["thermal"].count()
        step = min(max(total // count, 1), _MAX_STEP) if total else _LIVE_STEP
        return islice(self._whole_pairs(), 0, count * step, step)

    def by_points(self, path: Path) -> tuple[RegistrationSettings, Fit, Frames]:
        rows, lines = read_points(path)
        shown = next(self.pairs(1))
        ideal = []
        for band, points in zip(BANDS, (rows[:, :2], rows[:, 2:]), strict=True):
            width, height = shown[band].size
            if (outside := ((points < -1) | (points > (width, height))).any(axis=1)).any():
                raise PitviperError(
                    f"{path}:{lines[outside.argmax()]}: this point is outside the {band} frame of "
                    f"{width}×{height}. Thermal x and y come first, then visible x and y."
                )
            ideal.append(undistort(self.lenses.get(band), points) if len(points) else points)
        try:
            fit = fit_points(*ideal)
        except PitviperError as error:
            raise PitviperError(f"{path}: {error}") from error
        if fit.errors.max() > _WORST_POINT * shown["thermal"].width:
            raise PitviperError(
                f"{path}:{lines[fit.errors.argmax()]}: this pair is {fit.errors.max():.0f} pixels "
                "from where the others put it. Mend it, choose places further away, or give a "
                "wide lens's calibration."
            )
        return self._settings(fit, shown), fit, shown

    def by_people(self, count: int) -> tuple[RegistrationSettings, Fit, Frames]:
        members = {}
        for member in self.detector.detectors.values():
            filters = (*self.detector.recipe.filters, *member.recipe.filters)
            alone = SingleDetector(replace(member.recipe, filters=filters), member.calibration)
            members[member.band] = alone.session(self.sensors[member.band].preview).pipeline

        def look(frames: Frames) -> tuple[Frames, tuple[Boxes, Boxes]]:
            thermal, visible = (
                self._whole(members[b].run(frames[b], members[b].threshold()), frames[b])
                for b in BANDS
            )
            return frames, (thermal, visible)

        sightings: list[tuple[Boxes, Boxes]] = []
        shown: Frames = {}
        most = -1
        looks = ordered_map(look, self.pairs(count), in_turn=self.detector.sequential)
        for frames, seen in progress(looks, "Looking for people", count):
            if shown and any(frames[band].size != shown[band].size for band in BANDS):
                name = frames["thermal"].name or f"Frame {frames['thermal'].index}"
                raise PitviperError(
                    f"{name}: a registration is for one size of frame, and it changes."
                )
            if min(map(len, seen)) > most:
                shown, most = frames, min(map(len, seen))
            sightings.append(seen)
        fit = fit_people(sightings, shown["thermal"].width)
        return self._settings(fit, shown), fit, shown

    def _whole_pairs(self) -> Iterator[Frames]:
        found = False
        for pair in self.detector.recipe.pairing.frame_sets(self.sensors):
            if isinstance(pair, PitviperError):
                log.warning(f"Skipped: {pair}")
            elif len(pair) > 1:
                found = True
                yield pair
        if not found:
            labels = " and ".join(self.sensors[band].label for band in BANDS)
            raise PitviperError(f"{labels}: there is no moment that both cameras saw.")

    def _whole(self, people: Detections, frame: Frame) -> Boxes:
        """The undistorted boxes of those whom the frame's edge does not cut."""
        inside = (people.xyxy > 1) & (people.xyxy < np.tile(frame.size, 2) - 1)
        xyxy = people.xyxy[inside.all(axis=1)][:_MAX_PEOPLE]
        if len(xyxy) and frame.band in self.lenses:
            xyxy = undistort(self.lenses[frame.band], xyxy.reshape(-1, 2)).reshape(-1, 4)
        return xyxy[boxes.heights(xyxy) > 0]

    def _settings(self, fit: Fit, frames: Frames) -> RegistrationSettings:
        lenses = {
            "thermal_lens": self.lenses.get("thermal"),
            "visible_lens": self.lenses.get("visible"),
        }
        homography = [[float(f"{value:.9g}") for value in row] for row in fit.homography]
        settings = RegistrationSettings.model_validate({"homography": homography, **lenses})
        for band, frame in frames.items():
            Registration(settings, "The lens's calibration").check(band, frame.size)
        return settings.model_copy(update={f"{b}_size": f.size for b, f in frames.items()})


def write_recipe(
    path: Path, base: FusedRecipe, used: FusedRecipe, found: RegistrationSettings
) -> None:
    """A recipe that extends `base` with the registration, and with the pairing that was `used`."""
    reference = base.name
    if Path(reference).is_file():
        reference = f"./{Path(os.path.relpath(reference, path.parent)).as_posix()}"
    cleared = dict.fromkeys(base.registration.model_dump(exclude_defaults=True))
    values = found.model_dump(mode="json")
    data: dict[str, Any] = {
        "extends": reference,
        "registration": cleared | {key: value for key, value in values.items() if value},
    }
    if used.pairing != base.pairing:
        data["pairing"] = used.pairing.model_dump(mode="json")
    with atomic(path) as partial:
        partial.write_text(_as_yaml(data), "utf-8")


def is_written_recipe(path: Path) -> bool:
    """Whether the file is as `write_recipe` left it. One that was edited is its user's."""
    try:
        data = yaml.safe_load(text := read_text(path, MAX_BYTES))
        is_whole = "extends" in data and "thermal_size" in data["registration"]
        return (
            is_whole
            and {*data} <= {"extends", "registration", "pairing"}
            and text == _as_yaml(data)
        )
    except (PitviperError, yaml.YAMLError, KeyError, TypeError):
        return False


def _as_yaml(data: Any) -> str:
    return yaml.safe_dump(data, sort_keys=False, default_flow_style=None, allow_unicode=True)
