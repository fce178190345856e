"""Training a network on labelled frames."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pitviper import State, TrainingJob, progress, thread_count
from pitviper_plugins.network.architecture import Architecture
from pitviper_plugins.network.augmentation.rng import Rng
from pitviper_plugins.network.training.frame_cache import FrameCache
from pitviper_plugins.network.training.model import Model
from pitviper_plugins.network.training.sampler import Batch, Sampler
from pitviper_plugins.network.training.stepping import Stepper, best_device

log = logging.getLogger(__name__)

_BATCH_PIXELS = {"cpu": 8 * 320**2, "cuda": 128 * 320**2}
_MAX_BATCH = {"cpu": 24, "cuda": 256}
_WARM_UP_STEPS = 100
_COOLING = 0.7
"""The learning rate falls to nothing over this last share of the steps."""
_FINE_TUNING_FACTOR, _ENOUGH_FRAMES = 0.5, 400
"""Fine-tuning goes slower, and slower still on few frames, or it would forget all other scenes."""
_STEPS_FOR_A_SHARE = 2000
_CHECKPOINT_SECONDS = 120
_RANGE_CROPS = 64


class Schedule(NamedTuple):
    steps: int
    batch: int | None
    """Crops in a step; None for as many as suit the device."""


def train(
    architecture: Architecture, job: TrainingJob, schedule: Schedule, start: State | None
) -> State:
    """The weights at the end of the schedule, starting from `start` or at random."""
    device, steps = best_device(), schedule.steps
    suitable = max(_BATCH_PIXELS[device.type] // math.prod(architecture.crop), 2)
    batch = schedule.batch or min(suitable, _MAX_BATCH[device.type])
    # With a GPU, the cores are for making crops.
    workers = thread_count() - 1 if device.type == "cuda" else 0
    torch.set_num_threads(thread_count() - workers)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(job.seed)
        stepper = Stepper(Model(architecture, job.resumed or start), device)
    first = int(job.resumed["step"]) if job.resumed else 0
    if job.resumed:
        stepper.optimiser.restore(job.resumed)
    top = _FINE_TUNING_FACTOR * min(len(job.samples) / _ENOUGH_FRAMES, 1) ** 1.5 if start else 1
    log.info(
        f"Training a network on the {device.type}: steps {first} to {steps}, of {batch} crops."
    )
    crops = _Crops(architecture, job, batch)

    def checkpoint(done: int) -> State:
        ranges = stepper.model.ranges(part.to(device) for part in crops.for_ranges())
        weights = {**stepper.model.weights(), "ranges": ranges, **architecture.state()}
        job.checkpoint({**weights, **stepper.optimiser.state(), "step": np.array(done)})
        ap50 = job.validate(weights)
        validation = "" if ap50 is None else f", validation AP50 {ap50:.1f}"
        log.info(f"Step {done} of {steps}: loss {stepper.mean_loss():.3f}{validation}.")
        return weights

    saved = time.monotonic()
    batches = progress(crops.batches(first, steps, workers), "Training the network", steps - first)
    for step, (pictures, labels) in enumerate(batches, first):
        factor = min((step + 1) / min(_WARM_UP_STEPS, steps / 8), 1, (1 - step / steps) / _COOLING)
        stepper.step(pictures, labels, top * factor)
        if time.monotonic() - saved >= _CHECKPOINT_SECONDS and step + 1 < steps:
            checkpoint(step + 1)
            saved = time.monotonic()
    return checkpoint(steps) if first < steps else job.resumed or {}


class _Crops:
    """Each step's batch follows from the seed alone, so a resumed run equals an unbroken one."""

    def __init__(self, architecture: Architecture, job: TrainingJob, batch: int) -> None:
        self._architecture, self._job, self._batch = architecture, job, batch
        self._frames: FrameCache | None = None

    def batches(self, first: int, last: int, workers: int) -> Iterator[Sequence[Tensor]]:
        while first < last:
            share, self._frames = first // _STEPS_FOR_A_SHARE, None  # the last one is freed first
            self._frames = FrameCache(
                self._job.datasets, self._job.band, Rng(self._job.seed, share)
            )
            end = last if self._frames.is_whole else min((share + 1) * _STEPS_FOR_A_SHARE, last)
            steps = _Steps(self._frames, self._architecture, self._job.seed, self._batch)
            yield from torch.utils.data.DataLoader(
                steps, None, sampler=range(first, end), num_workers=workers, pin_memory=workers > 0
            )
            first = end

    def for_ranges(self) -> Sequence[Tensor]:
        assert self._frames
        count = min(_RANGE_CROPS, 4 * self._batch)
        sampler = Sampler(self._frames, self._architecture, Rng(self._job.seed))
        return torch.from_numpy(sampler.batch(count).pictures).split(self._batch)


class _Steps:
    """What a worker process is given."""

    def __init__(self, frames: FrameCache, architecture: Architecture, seed: int, batch: int):
        self._frames, self._architecture, self._seed, self._batch = (
            frames,
            architecture,
            seed,
            batch,
        )

    def __getitem__(self, step: int) -> Batch:
        return Sampler(self._frames, self._architecture, Rng(self._seed, step, 1)).batch(
            self._batch
        )
