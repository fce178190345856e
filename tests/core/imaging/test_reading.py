import itertools
import os
import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from pitviper import Frame, PitviperError
from pitviper.imaging.reading import image_size, list_images, pages, read_image
from tests.footage import thermal, visible

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin", "ignore:::PIL.Image")


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P"])
@pytest.mark.parametrize("suffix", [".png", ".TIF"])
def test_grey_gives_the_same_pixels_however_it_is_stored(tmp_path, mode, suffix):
    path = tmp_path / f"nuit d'été 夜{suffix}"
    Image.fromarray(thermal()).convert(mode).save(path)
    assert np.array_equal(Frame(read_image(path)).pixels, Frame(thermal()).pixels)


@pytest.mark.parametrize("dtype", ["<u2", ">u2", "i2", "i4", "f4", "f8"])
@pytest.mark.parametrize("big", [False, True])
def test_a_tiff_keeps_its_depth(tmp_path, dtype, big):
    counts = (thermal().astype(int) * 3 + 7000).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", counts, bigtiff=big)
    assert np.array_equal(read_image(tmp_path / "a.tif"), counts)
    assert image_size(tmp_path / "a.tif") == (160, 120)


def test_a_png_named_tiff(tmp_path):
    counts = thermal() * np.uint16(40)
    Image.fromarray(counts).save(tmp_path / "a.tiff", "PNG")
    assert np.array_equal(read_image(tmp_path / "a.tiff"), counts)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_exif_rotation_agrees_with_pillow(tmp_path, orientation, suffix):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(visible()).save(path, exif=exif)
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
    assert image_size(path) == upright.size
    assert np.abs(read_image(path).astype(int) - np.array(upright)).mean() < 1


def test_pages_come_in_order_without_thumbnails(tmp_path):
    with tifffile.TiffWriter(tmp_path / "stack.tif") as stack:
        for index in range(3):
            stack.write(thermal(index)[: 100 + index], compression="zlib")
            stack.write(thermal()[::8, ::8], subfiletype=1)
    found = [page.read() for page in pages(tmp_path / "stack.tif")]
    assert len(found) == 3
    assert all(np.array_equal(image, thermal(n)[: 100 + n]) for n, image in enumerate(found))
    with pytest.raises(PitviperError, match="holds 3 frames"):
        read_image(tmp_path / "stack.tif")


def test_a_folder_is_in_natural_order_without_strays(tmp_path):
    wanted = ["frame_1.png", "Frame_2.JPG", "frame_10.png"]
    for name in [*wanted, "Thumbs.db", "._frame_1.png", ".DS_Store", "notes.txt"]:
        (tmp_path / name).touch()
    for folder in ("inner.png", "__MACOSX"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.png").touch()
    assert [path.name for path in list_images(tmp_path)] == wanted
    assert list_images(tmp_path, recursive=True)[3:] == [tmp_path / "inner.png" / "a.png"]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".webp"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_file_cut_short_is_named(tmp_path, suffix, share):
    content, path = cv2.imencode(suffix, visible())[1].tobytes(), tmp_path / f"cut{suffix}"
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(PitviperError, match=path.name):
        read_image(path)


@pytest.mark.parametrize("side", [9000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    content = bytearray(cv2.imencode(".png", thermal())[1])
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(PitviperError, match="limit of 67,108,864 pixels"):
        read_image(tmp_path / "a.png")


@given(
    st.sampled_from([".tif", ".png", ".jpg", ".bmp"]),
    st.lists(st.tuples(st.integers(0, 250), st.integers(0, 255)), min_size=1, max_size=6),
)
def test_a_spoilt_file_gives_an_image_or_our_error(tmp_path, suffix, changes):
    content = cv2.imencode(suffix, thermal()[:8, :8])[1].ravel()
    for place, value in changes:
        content[place % len(content)] = value
    content.tofile(tmp_path / "a")
    try:
        assert read_image(tmp_path / "a").size
    except PitviperError as error:
        assert str(tmp_path / "a") in str(error)


def test_padding_is_not_read(tmp_path):
    Image.fromarray(visible()).save(path := tmp_path / "a.jpg")
    clean = read_image(path)
    os.truncate(path, 2**29)
    tracemalloc.start()
    padded = read_image(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(padded, clean)
    assert peak < 2**27
    os.truncate(path, 3 * 2**30)
    with pytest.raises(PitviperError, match="limit of 1,073,741,824 bytes"):
        image_size(path)


@pytest.mark.parametrize("big", [False, True])
def test_no_spoilt_byte_of_a_tiff_s_directory_gives_another_error(tmp_path, big):
    tifffile.imwrite(path := tmp_path / "a.tif", thermal()[:8, :8], bigtiff=big)
    whole, refused = path.read_bytes(), 0
    for place, value in itertools.product(range(120), (0, 1, 2, 5, 43, 255)):
        path.write_bytes(whole[:place] + bytes([value]) + whole[place + 1 :])
        try:
            read_image(path)
        except PitviperError:
            refused += 1
    assert 0 < refused < 720
