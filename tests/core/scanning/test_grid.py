import numpy as np
import pytest

from pitviper import Frame
from pitviper.scanning.grid import WindowGrid
from pitviper.scanning.planes import PlaneView


@pytest.fixture
def grid():
    strides = np.array([2.0, 3.0, 5.0])
    firsts = np.array([[10.0, 20.0], [0.0, 0.0], [15.0, 25.0]])
    shapes = np.array([[2, 3], [0, 7], [1, 2]])
    return WindowGrid(Frame(np.zeros((50, 50), np.uint8)), strides, firsts, shapes, 4, 0.5)


def test_boxes_run_by_level_row_and_column_and_skip_empty_levels(grid):
    small = [[x - 2, y - 4, x + 2, y + 4] for y in (20, 22) for x in (10, 12, 14)]
    assert grid.xyxy.tolist() == [*small, [10, 15, 20, 35], [15, 15, 25, 35]]


def test_extents_hold_every_window_with_its_surroundings(grid):
    assert grid.extents((6, 4)).tolist() == [[6, 14, 18, 28], [5, 10, 30, 40]]


def test_a_person_keeps_centre_and_height_and_takes_the_windows_shape(grid):
    assert grid.matching(np.array([[0.0, 0, 30, 20]])).xyxy.tolist() == [[10, 0, 20, 20]]


def test_rows_are_the_windows_of_the_planes(grid):
    view = PlaneView(grid, (2, 3, 2), np.uint8)
    view.values[:] = np.arange(len(view.values))
    windows = [
        np.lib.stride_tricks.sliding_window_view(view.planes(level), (2, 3, 2)).reshape(-1, 12)
        for level in range(2)
    ]
    order = np.array([7, 0, 5, 6, 2])
    assert np.array_equal(view.take(order), np.vstack(windows)[order])
    assert view.take(order[:0]).shape == (0, 12)
