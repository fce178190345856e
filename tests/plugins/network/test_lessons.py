from itertools import islice

import numpy as np
import pytest

from pitviper import boxes
from pitviper.sample import Sample
from pitviper_plugins.network import library, props, sprites
from pitviper_plugins.network.design import SCANNER
from pitviper_plugins.network.dice import Dice
from pitviper_plugins.network.lessons import Lesson, Role, Teacher

PERSON = boxes.as_boxes([200, 100, 240, 200])


def slab():
    image = np.zeros((300, 400), np.uint8)
    image[100:200, 200:240] = 255
    return image


def teacher_of(*samples):
    dice = Dice(0)
    return Teacher(next(library.libraries(samples, "thermal", dice)), SCANNER, dice)


def test_labels_follow_the_picture():
    teacher = teacher_of(Sample("a", {"thermal": slab}, PERSON))
    errors = []
    for lesson in (teacher.lesson() for _ in range(300)):
        if lesson.view and len(lesson.xyxy) and lesson.xyxy.min() > 10 and lesson.xyxy.max() < 118:
            (x, y), picture = boxes.centres(lesson.xyxy)[0], lesson.picture
            sign = np.sign(picture[int(y), int(x)])
            rows, columns = np.nonzero(picture * sign > 0.6 * abs(picture[int(y), int(x)]))
            errors.append((columns.mean() + 0.5 - x, rows.mean() + 0.5 - y))
    assert len(errors) > 20
    assert np.median(np.abs(errors)) < 0.5


def test_a_mistake_is_shown_again():
    teacher = teacher_of(Sample("a", {"thermal": slab}, PERSON))
    lesson = next(one for one in iter(teacher.lesson, None) if one.view)
    corner = np.array([30.0, 270.0])

    def visits():
        spots = [one.view.spot for one in (teacher.lesson() for _ in range(200)) if one.view]
        return sum(np.abs(corner - (s.x, s.y)).max() < 50 / s.zoom for s in spots)

    before = visits()
    teacher.note_mistake(lesson, lesson.view.matrix @ corner + lesson.view.shift)
    assert visits() > before + 10


def pawn():
    image = np.zeros((300, 400), np.uint8)
    image[100:120, 212:228] = image[120:200, 200:240] = 255
    return image


def test_only_a_whole_figure_with_a_head_is_cut_out():
    around = boxes.as_boxes([190, 100, 250, 200])
    severed = pawn()
    severed[150:160] = 0
    assert [len(props.cutouts(image, around)) for image in (pawn(), slab(), severed)] == [1, 0, 0]


@pytest.mark.parametrize("band", ["thermal", "visible"])
def test_people_are_pasted_where_their_boxes_say(band):
    cast = props.cutouts(pawn(), boxes.as_boxes([190, 96, 250, 204])) if band == "thermal" else []
    extras = props.Extras(band, Dice(0))
    for _ in range(30):
        picture = np.zeros((128, 128), np.float32)
        people = extras.add_people(picture, boxes.as_boxes(), cast, 60)
        assert picture.any()
        for x1, y1, x2, y2 in people.clip(0).astype(int):
            picture[y1:y2, x1:x2] = 0
        assert not picture.any()


def test_a_decoy_never_hides_a_person():
    extras, person = props.Extras("thermal", Dice(0)), boxes.as_boxes([54, 34, 74, 94])
    pictures = np.zeros((60, 128, 128), np.float32)
    for picture in pictures:
        extras.add_decoys(picture, person, [], 60)
    assert pictures.any(axis=(1, 2)).sum() > 30
    assert (pictures[:, 34:94, 54:74] != 0).mean(axis=(1, 2)).max() < 0.5


def test_a_mannequin_fills_its_box_from_head_to_foot():
    dice = Dice(0)
    for outline in (sprites.mannequin(dice) for _ in range(50)):
        rows, columns = np.nonzero(outline)
        assert np.ptp(rows) > 0.94 * len(outline)
        assert np.ptp(columns) > 0.75 * outline.shape[1]


def test_a_data_set_too_large_for_memory_is_visited_in_shares(monkeypatch):
    monkeypatch.setattr(library, "MOST_PIXELS", 2 * slab().size)
    read = []
    samples = [
        Sample(name, {"thermal": lambda name=name: read.append(name) or slab()}, PERSON)
        for name in "abcdef"
    ]
    shares = library.libraries(samples, "thermal", Dice(0))
    next(shares)
    assert len(read) == 2
    list(islice(shares, 2))
    assert sorted(read) == list("abcdef")


@pytest.mark.parametrize("exhaustive", [True, False])
def test_only_known_background_counts_against_a_guess(exhaustive):
    pytest.importorskip("torch")
    from pitviper_plugins.network.loss import assign

    xyxy = boxes.as_boxes([0, 0, 24, 56, 40, 0, 64, 32])
    roles = np.array([Role.PERSON, Role.IGNORED])
    targets = assign([Lesson(np.zeros((64, 64)), xyxy, roles, exhaustive, None)])
    weights = targets.weights.reshape(8, 8)
    assert targets.points[targets.answering[1]].tolist() == [[12, 28]]
    assert weights[3, 1] == 1
    assert not weights[:4, 5:].any()
    assert (weights[5:, 4:] == exhaustive).all()
