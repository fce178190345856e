import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitviper.multiband.file_names import band_in, pair_by_name


@pytest.mark.parametrize(
    ("thermal", "visible"),
    [
        ("00051N.jpg", "00051n.PNG"),
        ("FLIR_08882_PreviewData.jpeg", "FLIR_08882_RGB.jpg"),
        ("DJI_0001_T.JPG", "DJI_0001_W.JPG"),
        ("IR007.png", "VIS007.png"),
        ("4201i.bmp", "4201v.bmp"),
        ("caf\u00e9 1.png", "cafe\u0301 1.png"),
    ],
)
def test_partners_are_found(thermal, visible):
    assert pair_by_name(["a.png", thermal], [visible, "b.png"]) == [(0, None), (1, 0), (None, 1)]


def test_a_name_that_fits_two_fits_neither():
    assert pair_by_name(["1_ir.png", "1_thermal.png"], ["1_rgb.png"]) == [
        (0, None),
        (1, None),
        (None, 0),
    ]


def test_a_band_is_a_whole_word():
    names = ["first.png", "visit.png", "rgb-thermal", "cam_ir_2.png"]
    assert [band_in(name) for name in names] == [None, None, None, "thermal"]


NAMES = st.lists(st.from_regex(r"(ir_|rgb_)?[12]\.(png|jpg)", fullmatch=True), max_size=6)


@given(NAMES, NAMES)
def test_each_name_is_used_once(thermal, visible):
    pairs = pair_by_name(thermal, visible)
    assert [one for one, _ in pairs if one is not None] == list(range(len(thermal)))
    assert sorted(other for _, other in pairs if other is not None) == list(range(len(visible)))
