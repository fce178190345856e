"""Training a network on labelled frames."""

from collections.abc import Sequence

import numpy as np
import torch

from pitviper import Sample, State, progress, thread_count
from pitviper.types import Band
from pitviper_plugins.network.design import Design
from pitviper_plugins.network.dice import Dice
from pitviper_plugins.network.lessons import Teacher
from pitviper_plugins.network.library import libraries
from pitviper_plugins.network.loss import assign, loss
from pitviper_plugins.network.torch_model import Model, Optimiser

_BATCH = 24
_WARM_UP_STEPS = 60
_COOLING = 0.7
"""The learning rate falls to nothing over this last share of the steps."""
_ADAPTING_PACE, _ENOUGH_FRAMES = 0.4, 400
"""Adapting goes slower, and slower still on few frames, or it would forget all other scenes."""
_STEPS_FOR_A_LIBRARY = 1000
_MISTAKE = -0.8
"""Background that scores above these log-odds is shown again."""


def train(
    design: Design,
    samples: Sequence[Sample],
    band: Band,
    steps: int,
    seed: int,
    start: State | None,
) -> State:
    """The weights after `steps` batches, starting from `start` or at random."""
    torch.set_num_threads(thread_count())
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = Model(design, start)
    # Where the processor has to emulate bfloat16, it is the slower of the two.
    halved = torch.cpu._is_avx512_bf16_supported()
    optimiser = Optimiser(model, torch.bfloat16 if halved else torch.float32)
    dice = Dice(seed)
    shares = libraries(samples, band, dice)
    teacher = Teacher(next(shares), design, dice)
    top_pace = _ADAPTING_PACE * min(len(samples) / _ENOUGH_FRAMES, 1) ** 1.5 if start else 1
    for step in progress(range(steps), "Training the network"):
        if (step + 1) % _STEPS_FOR_A_LIBRARY == 0:
            teacher.library = next(shares)
        lessons = [teacher.lesson() for _ in range(_BATCH)]
        targets = assign(lessons)
        pictures = torch.from_numpy(np.stack([lesson.picture for lesson in lessons]))
        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            guesses = model(pictures[..., None].permute(0, 3, 1, 2))
        pace = min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / _COOLING)
        optimiser.step(loss(guesses, targets), pace * top_pace)
        alarms = np.where(targets.empty, guesses[:, 0].detach().flatten(1).numpy(), -np.inf)
        for index in np.flatnonzero(alarms.max(axis=1) > _MISTAKE):
            teacher.note_mistake(lessons[index], targets.points[alarms[index].argmax()])
    return model.weights()
