"""Planning a comparison, and scoring what its tasks give."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from pitviper.comparison import grid
from pitviper.comparison.grid import Entry
from pitviper.comparison.outcome import Comparison, Row
from pitviper.comparison.tasks import Task, work
from pitviper.datasets import Dataset, load_named
from pitviper.detection.loading import UntrainedError, build
from pitviper.errors import PitviperError
from pitviper.evaluation import Evaluation, score
from pitviper.evaluation.degrade import degraded
from pitviper.evaluation.evaluating import frames_for, pooled
from pitviper.evaluation.protocols import Protocol, protocol_named
from pitviper.recipes import Recipe
from pitviper.recipes.recipe import members
from pitviper.recipes.registry import Extra, with_extras
from pitviper.sample import Sample
from pitviper.utils.cluster import Workers
from pitviper.utils.grouping import grouped
from pitviper.utils.progress import progress

Item = TypeVar("Item")

_CLUSTER_TASKS = 8


def compare(
    recipes: str | Path | Sequence[str | Path],
    test: str | Path | Sequence[Dataset],
    train: str | Path | Sequence[Dataset] = (),
    *,
    swaps: Mapping[str, Sequence[object]] | None = None,
    samples: Sequence[int] = (),
    seed: int | None = None,
    shipped: bool = False,
    from_scratch: bool = False,
    protocol: str = "caltech",
    iou: float | None = None,
    min_score: float | None = None,
    paired: bool = False,
    degrade: Sequence[str] = (),
    overrides: Sequence[str] = (),
    plugins: Iterable[Extra] = (),
    workers: Workers | None = None,
) -> Comparison:
    """Train and score recipes on the same frames. The arguments are the command's options."""
    recipes, test, train = _several(recipes), _several(test), _several(train)
    rules, workers = protocol_named(protocol, iou), workers or Workers()
    extras = [extra if isinstance(extra, type) else Path(extra).absolute() for extra in plugins]
    registry = with_extras(extras)
    entries = grid.entries(recipes, swaps or {}, samples, seed, overrides, registry)
    checked = {entry: entry.read(registry) for entry in entries}
    if shipped and train:
        raise PitviperError("Give --train or --shipped, not both.")
    test_sets = load_named(test, "val")
    readers = [{member.settings.band for member in members(r)} for r in checked.values()]
    clean = frames_for(pooled(test_sets), readers, paired)
    training = {} if shipped else _training(train, clean, rules)
    if not training:
        if samples or seed is not None or from_scratch:
            raise PitviperError("--samples, --seed and --from-scratch need --train.")
        _check_weights(checked)
    frames = degraded(clean, degrade)
    _check_people(score(frames, {}, rules))
    tasks = [
        Task(batch, training, frames, extras, from_scratch) for batch in _batches(checked, workers)
    ]
    rows = {}
    for task, runs in zip(
        tasks, progress(workers.map(work, tasks), "Comparing", len(tasks)), strict=True
    ):
        stages: dict[int, Evaluation] = {}
        for entry, run in zip(task.entries, runs, strict=True):
            recipe = checked[entry]
            threshold = recipe.settings.min_score if min_score is None else min_score
            whole = score(frames, dict(zip(frames, run.detections, strict=True)), rules, threshold)
            if run.proposals and id(run.proposals) not in stages:
                proposals = dict(zip(frames, run.proposals, strict=True))
                stages[id(run.proposals)] = score(frames, proposals, rules)
            candidates = stages.get(id(run.proposals)) if members(recipe)[0].stages else None
            rows[entry] = Row(entry, recipe, whole, candidates, run.ms_per_frame)
    notes = [
        _trained_on(training),
        f"Tested on {', '.join(test_sets)}{', only frames with both bands' if paired else ''}"
        f"{''.join(f', with {fault}' for fault in degrade)}.",
        *_shortfalls(checked, training),
    ]
    return Comparison(rules, [rows[entry] for entry in entries], rules.split(frames)[1], notes)


def _several(given: str | Path | Sequence[Item]) -> Sequence[str | Path | Item]:
    return [given] if isinstance(given, str | Path) else given


def _training(
    train: Sequence[Dataset], test: Sequence[Sample], rules: Protocol
) -> dict[str, Sequence[Sample]]:
    first, scored = rules.split(test)
    if not train:
        return (
            {f"the first {rules.training_frames} frames of each sequence": first} if first else {}
        )
    tested = {_identity(image) for sample in scored for image in sample.images.values()}
    named = load_named(train)
    for name, samples in named.items():
        unseen = [s for s in samples if tested.isdisjoint(map(_identity, s.images.values()))]
        if len(unseen) < len(samples) and not (rules.training_frames and unseen):
            raise PitviperError(
                f"{name}: {len(samples) - len(unseen)} of its frames are test frames too. "
                "Train and test on different frames."
            )
        named[name] = unseen
    return named


def _identity(image: object) -> object:
    return image.resolve() if isinstance(image, Path) else image


def _check_weights(checked: Mapping[Entry, Recipe]) -> None:
    for entry, recipe in checked.items():
        try:
            build(recipe)
        except UntrainedError as error:
            raise PitviperError(f"{entry.name}: {error} Give --train DATASET.") from error


def _check_people(empty: Evaluation) -> None:
    if not len(empty.people.frame):
        raise PitviperError(
            f"Protocol {empty.protocol.name} finds nobody to score in the test frames, and ignores "
            f"{len(empty.ignored.frame)}. For small people, use --protocol coco or osu."
        )


def _batches(checked: Mapping[Entry, Recipe], workers: Workers) -> list[list[Entry]]:
    """Entries that start alike go together, as far as that leaves every worker something to do."""

    def start(entry: Entry, length: int) -> str:
        first = members(checked[entry])[0]
        plugins = [(plugin.name, plugin.parameters()) for plugin in first.plugins.values()]
        return repr((first.settings.band, plugins[:length], length > 1 and first.training))

    wanted = max(workers.jobs, _CLUSTER_TASKS if workers.cluster else 1)
    for length in (1, 2):
        batches = list(grouped(checked, partial(start, length=length)).values())
        if len(batches) >= wanted:
            return batches
    return [[entry] for entry in checked]


def _trained_on(training: Mapping[str, Sequence[Sample]]) -> str:
    if not training:
        return "Not trained: each recipe has the weights that it came with."
    sets = [
        f"{name} ({len(samples)} frames, {sum(len(s.people) for s in samples)} people)"
        for name, samples in training.items()
    ]
    return f"Trained on {', '.join(sets)}."


def _shortfalls(
    checked: Mapping[Entry, Recipe], training: Mapping[str, Sequence[Sample]]
) -> list[str]:
    people = sum(len(sample.people) for samples in training.values() for sample in samples)
    notes = []
    for entry, recipe in checked.items():
        settings = members(recipe)[0].training
        most = people * (1 + settings.flip) * (1 + settings.jitter)
        if entry.samples and entry.samples > people:
            notes.append(
                f"At samples={entry.samples} there are only {people} people: mirrored and shifted "
                f"copies bring them to {min(most, entry.samples)}."
            )
    return list(dict.fromkeys(notes))
