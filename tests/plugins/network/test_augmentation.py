import numpy as np
import pytest

from pitviper import boxes
from pitviper_plugins.network.augmentation import bodies, copy_paste, sprites
from pitviper_plugins.network.augmentation.rng import Rng


def pawn(head=True):
    image = np.zeros((300, 400), np.uint8)
    image[100:120, 212:228] = image[120 if head else 100 : 200, 200:240] = 255
    return image


def test_only_a_whole_figure_with_a_head_is_cut_out():
    around = boxes.as_boxes([190, 100, 250, 200])
    severed = pawn()
    severed[150:160] = 0
    counts = [len(copy_paste.cutouts(image, around)) for image in (pawn(), pawn(False), severed)]
    assert counts == [1, 0, 0]


@pytest.mark.parametrize("band", ["thermal", "visible"])
def test_people_are_pasted_where_their_boxes_say(band):
    around = boxes.as_boxes([190, 96, 250, 204])
    paster = copy_paste.Paster(
        band, copy_paste.cutouts(pawn(), around) if band == "thermal" else [], Rng(0)
    )
    fits = []
    for _ in range(60):
        picture = np.full((200, 200), 20, np.uint8)
        people = boxes.clip(paster.add_people(picture, boxes.as_boxes(), 60), 200, 200)
        rows, columns = np.nonzero(np.abs(picture - 20.0) > 2)
        painted = boxes.as_boxes([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
        everyone = boxes.as_boxes([*people.min(0)[:2], *people.max(0)[2:]])
        fits.append(boxes.overlaps(painted, everyone).item())
    assert np.percentile(fits, 10) > 0.75


def test_a_decoy_never_hides_a_person():
    paster, person = copy_paste.Paster("thermal", [], Rng(0)), boxes.as_boxes([54, 34, 74, 94])
    pictures = np.zeros((80, 128, 128), np.uint8)
    for picture in pictures:
        paster.add_decoy(picture, person, 50)
    assert pictures.any(axis=(1, 2)).sum() > 20
    assert (pictures[:, 34:94, 54:74] != 0).mean(axis=(1, 2)).max() < 0.5


def test_people_are_drawn_standing_crouching_and_lying():
    rng = Rng(0)

    def aspects(upright):
        drawn = (bodies.person(rng, upright) for _ in range(150))
        shapes = [sprites.draw_body(*b, sprites.warm(0, 200, rng), 40, rng).shape for b in drawn]
        return np.array([width / height for height, width, _ in shapes])

    assert np.median(aspects(True)) < 0.6
    assert np.histogram(aspects(False), [0, 0.5, 0.8, 1.25, 2, 99])[0].min() >= 5
