import io
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pitviper
from pitviper import PitviperError, boxes
from pitviper.testing import check_plugin
from pitviper_plugins.sensors.simulated import Simulated
from pitviper_plugins.sensors.tau2 import Tau2
from pitviper_plugins.sensors.tau2.control import Control, Function
from pitviper_plugins.sensors.tau2.packets import LinkError, Packet, decode, encode
from tests.emulators import tau as wire
from tests.emulators.grabber import grabbing
from tests.footage import eventually, first, read_all, thermal, write_video

# The first two are printed in FLIR's manual.
VECTORS = [
    (0x0B, "0001", "6E 00 00 0B 00 02 0F 08 00 01 10 21"),
    (0x0B, "", "6E 00 00 0B 00 00 2F 4A 00 00"),
    (0x00, "", "6E 00 00 00 00 00 DF BB 00 00"),
    (0x0C, "", "6E 00 00 0C 00 00 AA DA 00 00"),
    (0x20, "0000", "6E 00 00 20 00 02 79 3F 00 00 00 00"),
    (0x8E, "00400001", "6E 00 00 8E 00 04 BF 64 00 40 00 01 0D 8C"),
]
packets = st.builds(Packet, st.integers(0, 255), st.binary(max_size=40), st.integers(0, 255))


@pytest.fixture
def tau(tmp_path):
    with wire.Tau(tmp_path / "tty") as camera:
        yield camera


@pytest.fixture
def control(tau):
    with Control(str(tau.port)) as opened:
        yield opened


@pytest.mark.parametrize(("function", "data", "text"), VECTORS)
def test_driver_and_emulator_give_the_known_bytes(function, data, text):
    packet, raw = Packet(function, bytes.fromhex(data)), bytes.fromhex(text)
    assert encode(packet) == wire.packet(*packet) == raw
    assert decode(io.BytesIO(raw).read) == packet


@given(packets, st.binary(max_size=30))
def test_a_packet_is_found_after_noise(packet, noise):
    assert decode(io.BytesIO(noise + wire.packet(*packet)).read) == packet


@given(packets, st.integers(0, 999), st.booleans())
def test_no_flipped_bit_or_lost_tail_passes(packet, place, cut):
    raw = bytearray(encode(packet))
    byte, bit = divmod(place % (8 * len(raw)), 8)
    raw[byte] ^= 1 << bit
    with pytest.raises(LinkError):
        decode(io.BytesIO(encode(packet)[:byte] if cut else raw).read)


def test_identity_and_temperature(tau, control):
    tau.decicelsius = -125
    assert control.identity() == ("46640019H-FPNLX", 123456, 654321, "15.1", "24.7")
    assert control.core_celsius() == -12.5


def test_the_manuals_exchange(tau, control):
    control.set_ffc_mode("auto")
    assert tau.received[-1] == bytes.fromhex(VECTORS[0][2])
    assert control.ask(Function.FFC_MODE) == b"\0\1"


@pytest.mark.parametrize(
    "fault",
    [wire.flipped, wire.halved, wire.after_noise, wire.with_status(1), lambda _: wire.packet(5)],
)
def test_a_spoilt_answer_is_asked_for_again(tau, control, fault):
    tau.faults.append(fault)
    assert control.core_celsius() == 31.5


def test_retries_are_bounded_and_a_refusal_has_none(tau, control):
    tau.received.clear()
    tau.faults.extend([wire.flipped] * 3 + [wire.with_status(3)])
    with pytest.raises(PitviperError, match="wrong checksum in 3 tries"):
        control.core_celsius()
    with pytest.raises(PitviperError, match="refused GAIN_MODE: the value is out of range"):
        control.set_gain("auto")
    assert len(tau.received) == 4


def test_the_other_baud_rate_is_found(tau):
    tau.baud = 921_600
    with Control(str(tau.port)) as control:
        assert control.core_celsius() == 31.5


def test_a_camera_that_never_answers_or_is_not_there(tau):
    tau.silent = True
    with pytest.raises(PitviperError, match=r"no answer.*power.*Tried 57600 baud"):
        Control(str(tau.port), 57_600)
    tau.unplug()
    with pytest.raises(PitviperError, match="Check the cable"):
        Control(str(tau.port))


def test_settings_are_applied_and_never_saved(tau):
    counts = np.full((8, 8), 7500, np.uint16)
    settings = {"gain": "high", "agc": "linear", "ffc": "manual", "ffc_at_start": True}
    with grabbing(lambda _: counts, offers_y16=True) as (device, _):
        (frame,) = first(Tau2(video=device, port=str(tau.port), tlinear="high", **settings), 1)
    assert frame.image == pytest.approx(300)
    assert tau.settings == {10: 2, 19: 5, 11: 0, (0x8E, 0x40): 1, (0x8E, 0x10): 1}
    assert (tau.ffcs, frame.frozen) == (1, False)
    assert 0x01 not in [request[3] for request in tau.received]


@pytest.mark.parametrize(
    ("xp", "lvds", "output", "wanted"),
    [
        (1, 0, None, {3: 2, 5: 0, 6: 0, 7: 1}),
        (3, 0, None, {3: 2, 5: 0, 6: 0, 7: 1}),
        (1, 1, None, {3: 1, 5: 1, 6: 1, 7: 0}),
        (3, 1, None, {3: 2, 5: 1, 6: 0, 7: 0}),
        (1, 0, "lvds", {3: 1, 5: 1, 6: 1, 7: 0}),
        (0, 1, "cmos", {3: 2, 5: 1, 6: 0, 7: 1}),
    ],
)
def test_14_bits_are_switched_on_where_the_board_reads_them(tau, xp, lvds, output, wanted):
    tau.digital |= {3: xp, 5: lvds}
    Tau2(video="unused.mkv", port=str(tau.port), depth=16, output=output).connect().close()
    assert tau.digital == {0: 0} | wanted


def test_a_core_without_tlinear_gives_no_false_kelvin(tau):
    tau.has_tlinear = False
    with pytest.raises(PitviperError, match="does not have the feature"):
        Tau2(video="unread.mkv", port=str(tau.port), tlinear="low").connect()


def test_the_cameras_flag_marks_frames_and_its_loss_stops_none(tau):
    with (
        grabbing(thermal, period=0.01) as (device, _),
        closing(Tau2(video=device, port=str(tau.port), gain="high").frames("thermal")) as items,
    ):
        assert not next(items).frozen
        tau.start_ffc(60)
        eventually(lambda: next(items).frozen)
        tau.ffc_until = 0
        eventually(lambda: not next(items).frozen)
        tau.unplug()
        eventually(lambda: isinstance(next(items), PitviperError))
        assert next(items).index > 2
        tau.plug()
        eventually(lambda: tau.settings[0x0A] == 2)
        tau.overheated = True
        eventually(lambda: "overheating, at 31.5" in str(next(items)))


def test_a_grabbers_fields_are_parted_and_a_noisy_freeze_is_seen():
    noise = np.random.default_rng(0)

    def picture(index):
        index = 9 if 10 <= index < 20 else index
        woven = thermal(index)
        woven[1::2] = thermal(index + 30)[1::2]
        return woven + (noise.random(woven.shape) < 0.15).astype(np.uint8)

    with grabbing(picture) as (device, _):
        frames = first(Tau2(video=device), 25)
    assert [frame.index for frame in frames if frame.frozen] == list(range(10, 20))
    assert np.abs(frames[0].channel - thermal(0).astype(int)).max() < 60
    assert np.abs(picture(0) - thermal(0).astype(int)).max() > 100


def test_a_slow_cores_own_repeats_are_no_freeze():
    with grabbing(lambda n: thermal(20 if 20 <= n < 36 else n // 4 * 4)) as (device, _):
        frames = first(Tau2(video=device), 44)
    assert [frame.index for frame in frames[4:] if frame.frozen] == list(range(24, 36))


def test_conforms_and_wants_its_16_bits(tmp_path):
    path = str(write_video(tmp_path / "a.mp4", map(thermal, range(5))))
    check_plugin(Tau2(video=path))
    assert "delivers 8" in read_all(Tau2(video=path, tlinear="high"))[1][0]


@pytest.mark.parametrize("live", [False, True])
def test_the_jump_after_an_ffc_does_not_flood_csm(tmp_path, live):
    scene = Simulated(width=240, height=180, people=2, person_height=44, depth=16, rate=10)
    rows, columns = np.indices((180, 240))
    stripes = np.random.default_rng(0).normal(0, 12, 240)
    drift = 150 + ((rows - 90) ** 2 + (columns - 120) ** 2) / 150 + stripes

    def picture(index):
        if index >= 80:
            return None
        shown = scene.image("thermal", 49 if 50 <= index < 60 else index)
        return (shown + drift * (index < 60)).astype(np.uint16)

    csm = pitviper.load("sdh-msrc").recipe.candidate
    with grabbing(picture, offers_y16=True) as (device, _):
        recording = tmp_path / "a.mkv"
        write_video(recording, map(picture, range(80)), "ffv1", "gray16le")
        sensor = Tau2(video=device if live else str(recording), depth=16)
        csm.start(sensor.preview("thermal", csm.preview_frames))
        frames = first(sensor, 80)
    found = [csm.propose(frame).xyxy for frame in frames]
    assert [frame.index for frame in frames if frame.frozen] == list(range(50, 60))
    assert max(map(len, found[60:])) <= max(map(len, found[30:50])) + 1
    hits = [boxes.best_overlap(scene.sample(n).people, found[n]) > 0.2 for n in range(60, 80)]
    assert np.concatenate(hits).mean() > 0.9
