"""Turning labelled frames into rows for one classifier."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import ceil

import numpy as np

from pitviper import boxes
from pitviper.detection.single import SingleDetector
from pitviper.detection.stages import admit, scan
from pitviper.errors import PitviperError
from pitviper.interfaces import Classifier
from pitviper.recipes import Stage
from pitviper.regions import Regions
from pitviper.sample import Sample
from pitviper.streams.samples import sweep
from pitviper.types import Array, Boxes, Matrix
from pitviper.utils.progress import progress

_HARD_SCORE = -1.0
"""Background that scores above this is a mistake, or inside an SVM's margin."""

Harvest = Callable[[Sample, Regions, np.random.Generator], Matrix | None]


class StageExamples:
    """The `Examples` for `stage`, which follows everything in `upstream`."""

    def __init__(self, samples: Sequence[Sample], upstream: SingleDetector, stage: Stage) -> None:
        self._samples, self._upstream, self._stage = samples, upstream, stage
        self._settings = upstream.recipe.training
        self.seed = self._settings.seed
        self.mining_rounds = self._settings.mining_rounds
        self._rounds_mined = 0

    def rewind(self) -> None:
        """Make the next classifier see what it would have seen as the first."""
        self._rounds_mined = 0

    def positives(self) -> Matrix:
        return self._positives

    def negatives(self) -> Matrix:
        return self._negatives

    def hard_negatives(self, classifier: Classifier) -> Matrix:
        self._rounds_mined += 1

        def harvest(sample: Sample, regions: Regions, _: np.random.Generator) -> Matrix | None:
            view = self._stage.feature.view(regions)
            indices, found = scan(classifier, view)
            assert found.scores is not None
            wrong = np.flatnonzero((found.scores > _HARD_SCORE) & self._empty(sample, found.xyxy))
            most = self._settings.negatives_per_frame
            wrong = wrong[np.argsort(-found.scores[wrong], kind="stable")[: 40 * most]]
            kept = self._upstream.suppress(found.take(wrong))
            return view.take(indices[wrong[kept[:most]]]) if len(kept) else None

        return self._background(harvest, self._rounds_mined, "Mining false alarms")

    @cached_property
    def _positives(self) -> Matrix:
        settings = self._settings
        total = sum(len(sample.people) for sample in self._samples)
        if not total:
            raise PitviperError("The training frames have nobody in them to learn from.")
        sides = (False, True) if settings.flip else (False,)
        order = np.random.default_rng(self.seed).permutation(total)
        places = np.split(order, np.cumsum([len(sample.people) for sample in self._samples]))

        def harvest(
            rank: dict[Sample, Array], sample: Sample, regions: Regions, rng: np.random.Generator
        ) -> Matrix | None:
            # Each copy has a rank, and the originals come first: the lowest ranks are kept.
            copies = np.arange(1 + settings.jitter)[:, None] * len(sides) * total
            copy, person = np.nonzero(rank[sample] + copies < settings.positives)
            if not len(person):
                return None
            found = regions.matching(sample.people).take(person)
            size = boxes.sizes(found.xyxy)
            nudge = rng.uniform(-1, 1, (len(person), 3)) * settings.jitter_size
            nudge[copy == 0] = 0
            moved = boxes.from_centres(
                boxes.centres(found.xyxy) + size * nudge[:, :2], size * (1 + nudge[:, 2:])
            )
            return self._stage.feature.describe(found.at(moved, found.scores))

        rows: list[Matrix] = []
        for mirrored in sides:
            samples = [_mirrored(s, self._upstream) if mirrored else s for s in self._samples]
            rank = {s: place + mirrored * total for s, place in zip(samples, places, strict=False)}
            if not self._upstream.sequential:
                samples = [sample for sample in samples if len(sample.people)]
            rows += self._gather(samples, partial(harvest, rank), mirrored, "Describing people")
        return np.vstack(rows, dtype=np.float32)

    @cached_property
    def _negatives(self) -> Matrix:
        settings = self._settings
        frames = sum(sample.exhaustive for sample in self._samples)
        if not frames:
            raise PitviperError(
                "Training needs some fully labelled frames to take background from."
            )
        quota = ceil(settings.negatives / frames)
        if not self._upstream.sequential:
            quota = max(quota, min(settings.negatives_per_frame, settings.negatives // 100))
        sizes = boxes.sizes(np.vstack([sample.people for sample in self._samples]))

        def harvest(sample: Sample, regions: Regions, rng: np.random.Generator) -> Matrix:
            drawn = rng.choice(len(regions), min(len(regions), 4 * quota + 50), replace=False)
            drawn = drawn[self._empty(sample, regions.boxes(drawn))][:quota]
            rows = [self._stage.feature.view(regions).take(drawn)] if len(drawn) else []
            if missing := quota - len(drawn):
                # A good candidate proposes little background, so boxes at random make up the rest.
                extent = regions.frame.size
                centres = rng.random((4 * missing, 2)) * extent
                xyxy = boxes.from_centres(centres, rng.choice(sizes, len(centres)))
                xyxy = xyxy[self._empty(sample, xyxy)][:missing]
                scores = None
                if regions.scores is not None:
                    scores = np.full(len(xyxy), regions.scores.min(initial=0))
                rows.append(self._stage.feature.describe(regions.at(xyxy, scores)))
            return np.vstack(rows)

        return self._background(harvest, 0, "Describing background")

    def _background(self, harvest: Harvest, round_: int, description: str) -> Matrix:
        """Up to `negatives` rows, from the frames in an order that differs from round to round."""
        samples = [sample for sample in self._samples if sample.exhaustive]
        rng, wanted = np.random.default_rng([self.seed, round_]), self._settings.negatives
        if not self._upstream.sequential:
            samples = [samples[position] for position in rng.permutation(len(samples))]
        rows, count = [self.positives()[:0]], 0
        for found in self._gather(samples, harvest, 2 + round_, description):
            rows.append(found)
            count += len(found)
            if count >= wanted and not self._upstream.sequential:
                break
        matrix = np.vstack(rows, dtype=np.float32)
        return matrix[np.sort(rng.permutation(count)[:wanted])] if count > wanted else matrix

    def _gather(
        self, samples: Sequence[Sample], harvest: Harvest, salt: int, description: str
    ) -> Iterator[Matrix]:
        positions = {sample: position for position, sample in enumerate(samples)}

        def visit(sample: Sample, proposed: Regions) -> Matrix | None:
            regions = admit(self._stage, self._upstream.classify(proposed))
            rng = np.random.default_rng([self.seed, salt, positions[sample]])
            return harvest(sample, regions, rng)

        for _, rows in progress(sweep(self._upstream, samples, visit), description, len(samples)):
            if rows is not None:
                yield rows

    def _empty(self, sample: Sample, xyxy: Boxes) -> Array:
        """Which boxes have nobody in them."""
        everyone = np.vstack([sample.people, sample.ignored])
        clear = boxes.best_overlap(xyxy, everyone) < self._settings.negative_overlap
        return clear & (boxes.best_overlap(xyxy, sample.ignored, "first") < 0.5)


def _mirrored(sample: Sample, pipeline: SingleDetector) -> Sample:
    band = pipeline.band
    width = sample.size[0] if sample.size else sample.frame(band).width if len(sample.people) else 0
    return replace(
        sample,
        images={band: lambda: np.ascontiguousarray(sample.frame(band).image[:, ::-1])},
        people=boxes.mirror(sample.people, width),
    )
