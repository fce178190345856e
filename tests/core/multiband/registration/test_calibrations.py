import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat, savemat
from scipy.spatial.transform import Rotation

from pitviper import Frame, PitviperError
from pitviper.multiband.registration.calibrations import read_lens, resolve
from pitviper.multiband.registration.settings import RegistrationSettings
from pitviper.multiband.registration.warp import Registration
from tests.rigs import Camera

BASELINE = 0.1
TURN = Rotation.from_euler("xyz", [2, -3, 1.5], degrees=True).as_matrix()
VISIBLE = Camera((1280, 720), 700, (-0.15, 0.08, 0.002, 0.0005, 0))
FISHEYE = Camera((1280, 720), 620, (0.03, 0.1, -0.12, 0.06), fisheye=True)
THERMAL = Camera((640, 512), 400, (-0.43, 0.18, -0.0002, 0.0001, 0), False, TURN, (BASELINE, 0, 0))


def bouguet(folder, left, right):
    values = {"R": TURN, "nx": float(right.size[0]), "ny": float(right.size[1])}
    for side, camera in {"left": left, "right": right}.items():
        values |= {f"KK_{side}": camera.matrix, f"kc_{side}": np.array(camera.terms, float)}
    savemat(folder / "stereo.mat", values)
    return [folder / "stereo.mat"]


def opencv(folder, left, right, suffix=".yml"):
    lenses = {"M1": left.matrix, "D1": left.terms, "M2": right.matrix, "D2": right.terms}
    files = {folder / f"intrinsics{suffix}": lenses, folder / f"extrinsics{suffix}": {"R": TURN}}
    for path, values in files.items():
        storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
        for key, value in values.items():
            storage.write(key, np.atleast_2d(np.array(value, float)))
        storage.release()
    return list(files)


def opencv_xml(folder, left, right):
    return opencv(folder, left, right, ".xml")


def ros(folder, left, right):
    arguments = left.matrix, np.zeros(5), right.matrix, np.zeros(5), right.size
    rectified = cv2.stereoRectify(*arguments, TURN, np.array([[BASELINE], [0], [0]]))
    for at, camera in enumerate((left, right)):
        matrices = {
            "camera_matrix": camera.matrix,
            "distortion_coefficients": np.array([camera.terms]),
            "rectification_matrix": rectified[at],
            "projection_matrix": rectified[at + 2],
        }
        info = {
            key: {"rows": len(m), "cols": m.shape[1], "data": m.ravel().tolist()}
            for key, m in matrices.items()
        }
        info |= {"image_width": camera.size[0], "image_height": camera.size[1]}
        info["distortion_model"] = "equidistant" if camera.fisheye else "plumb_bob"
        (folder / f"{at}.yaml").write_text(yaml.safe_dump(info))
    return [folder / "0.yaml", folder / "1.yaml"]


def kalibr(folder, *cameras):
    chain, previous = {}, np.eye(3)
    for at, camera in enumerate(cameras):
        step = np.eye(4)
        step[:3, :3], previous = camera.rotation @ previous.T, camera.rotation
        chain[f"cam{at}"] = {
            "camera_model": "pinhole",
            "intrinsics": camera.matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(),
            "distortion_model": "equidistant" if camera.fisheye else "radtan",
            "distortion_coeffs": list(camera.terms[:4]),
            "resolution": list(camera.size),
            "rostopic": f"/camera{at}",
        } | ({"T_cn_cnm1": step.tolist()} if at else {})
    (folder / "camchain.yaml").write_text(yaml.safe_dump(chain))
    return [folder / "camchain.yaml"]


def registration(files, thermal="right", **settings):
    return Registration(
        resolve(RegistrationSettings(calibration=files, thermal=thermal, **settings))
    )


def wall(distance):
    """Points across the whole thermal view, at this depth in it."""
    x, y = np.meshgrid(np.linspace(-1.05, 1.05, 10), np.linspace(-0.82, 0.82, 8))
    local = np.column_stack([x.ravel(), y.ravel(), np.ones(x.size)]) * distance
    return (local - THERMAL.shift) @ TURN


@pytest.mark.parametrize(
    ("write", "visible"),
    [(w, VISIBLE) for w in (bouguet, opencv, opencv_xml, ros, kalibr)]
    + [(ros, FISHEYE), (kalibr, FISHEYE)],
)
def test_points_at_infinity_line_up(tmp_path, write, visible):
    found, points = registration(write(tmp_path, visible, THERMAL)), wall(1e9)
    seen, felt = visible.project(points), THERMAL.project(points)
    assert np.abs(found.to_thermal(seen) - felt).max() < 0.001
    assert np.abs(found.to_visible(felt) - seen).max() < 0.001


@pytest.mark.parametrize("visible", [VISIBLE, FISHEYE])
def test_the_remap_puts_far_lights_where_the_thermal_camera_sees_them(tmp_path, visible):
    points = wall(1e9)
    seen, felt = visible.project(points), THERMAL.project(points)
    shown = np.ones(len(points), bool)
    for pixels, size in ((seen, visible.size), (felt, THERMAL.size)):
        shown &= ((pixels > 15) & (pixels < np.subtract(size, 15))).all(axis=1)
    image = np.zeros(visible.size[::-1], np.uint8)
    for x, y in np.rint(seen[shown] * 16).astype(int).tolist():
        cv2.circle(image, (x, y), 5 * 16, 255, -1, cv2.LINE_AA, 4)
    found = registration(kalibr(tmp_path, visible, THERMAL))
    warped = found.apply(Frame(image, "visible"), THERMAL.size).grey
    assert shown.sum() > 30
    for x, y in felt[shown]:
        left, top = round(x) - 10, round(y) - 10
        light = cv2.moments(warped[top : top + 21, left : left + 21])
        centre = left + light["m10"] / light["m00"], top + light["m01"] / light["m00"]
        assert np.hypot(centre[0] - x, centre[1] - y) < 0.5


@pytest.mark.parametrize("distance", [2, 5, 20, 100])
def test_near_points_are_off_by_the_parallax(tmp_path, distance):
    thermal = Camera((640, 512), 400, rotation=TURN, shift=(BASELINE, 0, 0))
    found, points = registration(kalibr(tmp_path, VISIBLE, thermal)), wall(distance)
    apart = thermal.project(points) - found.to_thermal(VISIBLE.project(points))
    assert np.allclose(apart, (400 * BASELINE / distance, 0), atol=0.001)


def test_any_two_cameras_of_a_longer_chain(tmp_path):
    middle = Camera((640, 480), 500, rotation=Rotation.from_rotvec([0.1, 0.2, 0.3]).as_matrix())
    files, points = kalibr(tmp_path, THERMAL, middle, VISIBLE), wall(1e9)
    found = registration(files, "cam0", visible="cam2")
    assert np.allclose(
        found.to_thermal(VISIBLE.project(points)), THERMAL.project(points), atol=0.01
    )
    with pytest.raises(PitviperError, match=r"cam2 \(/camera2\)"):
        registration(files, "cam0")


@pytest.mark.parametrize(
    ("write", "thermal", "size", "message"),
    [
        (kalibr, "right", (1920, 1080), "visible frames of 1280×720, and these are 1920×1080"),
        (kalibr, "left", (1280, 720), "name the right camera"),
        (opencv, "right", (1920, 1080), "another size of visible frame"),
        (bouguet, "right", (1280, 960), "another size of visible frame"),
    ],
)
def test_frames_of_another_size_are_refused(tmp_path, write, thermal, size, message):
    found = registration(write(tmp_path, VISIBLE, THERMAL), thermal)
    with pytest.raises(PitviperError, match=message):
        found.apply(Frame(np.zeros(size[::-1], np.uint8), "visible"), THERMAL.size)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pinhole", "omni", "only pinhole"),
        ("radtan", "fov", "'fov' is not read"),
        ("T_cn_cnm1", "T", "has no 'T_cn_cnm1'"),
        ("- 700.0", "- -700.0", "camera matrix"),
        ("- 700.0", "- .nan", "camchain.yaml"),
        ("cam1:", "other:", "one camera"),
        ("cam", "kam", "not a stereo calibration"),
    ],
)
def test_a_faulty_file_is_named_with_its_cause(tmp_path, old, new, message):
    (path,) = kalibr(tmp_path, VISIBLE, THERMAL)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(PitviperError, match=message):
        registration([path])


@pytest.mark.parametrize(("write", "message"), [(opencv, "list both"), (ros, "each camera in a")])
def test_half_a_calibration_asks_for_the_rest(tmp_path, write, message):
    with pytest.raises(PitviperError, match=message):
        registration(write(tmp_path, VISIBLE, THERMAL)[:1])


@pytest.mark.parametrize("write", [opencv, opencv_xml, ros, kalibr])
def test_files_saved_on_windows_read_the_same(tmp_path, write):
    settings = RegistrationSettings(calibration=write(tmp_path, VISIBLE, THERMAL), thermal="right")
    clean = resolve(settings)
    for path in settings.calibration:
        path.write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    assert resolve(settings) == clean


def test_a_matlab_file_that_crashes_scipy_is_only_an_error(tmp_path):
    (path,) = bouguet(tmp_path, VISIBLE, THERMAL)
    nine_doubles = np.array([9, 72], np.uint32).tobytes()
    unknown_type = np.array([60_000, 72], np.uint32).tobytes()
    path.write_bytes(path.read_bytes().replace(nine_doubles, unknown_type))
    with pytest.raises(PitviperError, match=r"stereo\.mat: not a MATLAB file"):
        registration([path])


@pytest.mark.parametrize("write", [opencv, opencv_xml, ros, kalibr])
@given(
    at=st.integers(0, 10**6), cut=st.integers(0, 30), junk=st.text("0-9.[]{}:, \ne<", max_size=4)
)
def test_damage_ends_in_our_own_error(tmp_path, write, at, cut, junk):
    files = write(tmp_path, VISIBLE, THERMAL)
    content = files[0].read_bytes()
    at %= len(content)
    files[0].write_bytes(content[:at] + junk.encode() + content[at + cut :])
    try:
        mapped = registration(files).to_thermal(np.array([[600.0, 300]]))
    except PitviperError as error:
        assert files[0].name in str(error)
    else:
        assert mapped.shape == (1, 2)


def test_a_real_bouguet_file_agrees_with_its_own_rotation_vector(data):
    path = data / "devices/calibration/Calib_Results_stereo.mat"
    stored = loadmat(path)
    corners = np.array([[-0.5, -0.4, 1], [0.5, -0.3, 1], [0.1, 0.4, 1]]).T * 1e9
    left = stored["KK_left"] @ corners
    right = stored["KK_right"] @ (cv2.Rodrigues(stored["om"])[0] @ corners + stored["T"])
    found = registration([path], "left")
    assert np.allclose(
        found.to_thermal((right[:2] / right[2]).T), (left[:2] / left[2]).T, atol=0.01
    )
    found.check("thermal", (640, 480))
    found.check("visible", (1248, 936))


@pytest.mark.parametrize(
    ("names", "size"),
    [
        (["kalibr_colour_thermal.yaml"], (960, 600)),
        (["kalibr_openvins_t265.yaml"], (848, 800)),
        (["opencv_extrinsics.yml", "opencv_intrinsics.yml"], (752, 480)),
    ],
)
def test_real_stereo_files_cover_the_middle_of_the_frame(data, names, size):
    found = registration([data / "devices/calibration" / name for name in names])
    warped = found.apply(Frame(np.zeros(size[::-1], np.uint8), "visible"), size)
    assert warped.covered[size[1] // 4 : -size[1] // 4, size[0] // 4 : -size[0] // 4].all()


def test_real_single_cameras(data):
    folder = data / "devices/calibration"
    gopro, usb = (
        read_lens(folder / n) for n in ("gyroflow_hero8_wide.json", "ros_camera_info.yaml")
    )
    assert (gopro.model, gopro.size, round(gopro.matrix[0][0])) == ("fisheye", (2704, 1520), 1345)
    assert (usb.model, usb.size, usb.distortion[0]) == ("pinhole", (640, 480), -1.04482)
    with pytest.raises(PitviperError, match="calibrated alone"):
        registration([folder / "ros_camera_info.yaml"] * 2)
