"""Running several pipelines on a frame, with what they have in common worked out once."""

import hashlib
from collections.abc import Iterator, Sequence

from pitviper.detection.single import SingleDetector
from pitviper.detection.stages import judge, view_for
from pitviper.detections import Detections
from pitviper.plugin import Plugin
from pitviper.regions import Regions
from pitviper.scanning.views import FeatureView
from pitviper.types import Indices, Matrix
from pitviper.utils.grouping import grouped

_MAX_REMEMBERED_BYTES = 2**26


def fingerprint(plugin: Plugin) -> str:
    """The same for two plugins that behave alike: by name, parameters and what they learned."""
    digest = hashlib.sha256(ascii((plugin.name, plugin.parameters())).encode())
    for key, array in sorted(plugin.state().items()):
        digest.update(ascii((key, array.shape)).encode() + array.tobytes())
    return digest.hexdigest()


class Branches:
    """Pipelines that agree before stage `depth`, as a tree of where they part."""

    def __init__(self, pipelines: Sequence[SingleDetector], depth: int = 0) -> None:
        self._ended = [pipeline for pipeline in pipelines if len(pipeline.stages) == depth]
        going_on = [pipeline for pipeline in pipelines if len(pipeline.stages) > depth]
        by_feature = grouped(
            going_on, lambda p: (repr(p.stages[depth].gate), fingerprint(p.stages[depth].feature))
        )
        self._features = [
            [
                (same[0].stages[depth], Branches(same, depth + 1))
                for same in grouped(
                    group,
                    lambda p: (p.stages[depth].rescore, fingerprint(p.stages[depth].classifier)),
                ).values()
            ]
            for group in by_feature.values()
        ]

    def detect(self, regions: Regions) -> Iterator[tuple[SingleDetector, Detections]]:
        for pipeline in self._ended:
            yield pipeline, pipeline.finish(regions)
        for classifiers in self._features:
            view = view_for(classifiers[0][0], regions)
            if len(classifiers) > 1 and type(view) is FeatureView:  # the others share by design
                view = _Remembering(view)
            survivors = [judge(stage, view) for stage, _ in classifiers]
            for (_, branches), passed in zip(classifiers, survivors, strict=True):
                yield from branches.detect(passed)


class _Remembering(FeatureView):
    """Keeps the rows that one classifier asked for, since the next asks for the same."""

    def __init__(self, view: FeatureView) -> None:
        self.regions, self._view = view.regions, view
        self._rows: dict[bytes, Matrix] = {}
        self._room = _MAX_REMEMBERED_BYTES

    def take(self, indices: Indices) -> Matrix:
        key = indices.tobytes()
        if key not in self._rows:
            rows = self._view.take(indices)
            if rows.nbytes > self._room:
                return rows
            self._rows[key], self._room = rows, self._room - rows.nbytes
        return self._rows[key].copy()
