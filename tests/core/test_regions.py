import numpy as np

from pitviper import Frame, Regions
from pitviper.scanning.views import FeatureView

IMAGE = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)
FRAME = Frame(IMAGE)


def test_a_crop_at_its_own_size_is_the_pixels_with_the_edge_repeated():
    crops = Regions(FRAME, [[5, 7, 15, 27], [-4, 30, 6, 50]]).crops(20, 10, IMAGE)
    assert np.array_equal(crops[0], IMAGE[7:27, 5:15])
    assert np.array_equal(crops[1], np.pad(IMAGE, 10, "edge")[40:60, 6:16])


def test_a_shrunk_crop_averages():
    crop = Regions(FRAME, [[0, 0, 60, 40]]).crops(10, 15, IMAGE)[0]
    assert np.abs(crop - IMAGE.reshape(10, 4, 15, 4).mean(axis=(1, 3))).max() <= 0.5


def test_people_are_learned_from_the_proposal_that_found_them():
    regions = Regions(FRAME, [[0, 0, 10, 20], [30, 0, 40, 20]], [3, -1])
    matched = regions.matching(np.array([[1.0, 1, 11, 21], [45, 20, 55, 40]]))
    assert matched.xyxy.tolist() == [[0, 0, 10, 20], [45, 20, 55, 40]]
    assert matched.scores.tolist() == [3, -1]


def test_a_view_is_read_in_bounded_chunks():
    regions = Regions(FRAME, np.arange(3000)[:, None] + [0, 0, 1, 1])
    view = FeatureView(regions, lambda some: np.repeat(some.xyxy[:, :1], 8192, axis=1))
    chunks = [(indices, rows[:, 0], rows.nbytes) for indices, rows in view.chunks()]
    assert np.concatenate([first for _, first, _ in chunks]).tolist() == list(range(3000))
    assert max(size for *_, size in chunks) <= 2**24
