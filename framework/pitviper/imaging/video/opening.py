"""Opening a file or a stream at its main video track."""

from collections.abc import Mapping
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from pitviper.errors import PitviperError
from pitviper.imaging.limits import MAX_PIXELS, check_size
from pitviper.utils.parallel import thread_count

# No playlists, which name other files and hosts, and no `tty`, which plays text as video.
_FILE_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,nut,ogg,mxf,dv,ivf,dhav,ser,gif,"
    "h264,hevc,m4v,mjpeg,jpeg_pipe,yuv4mpegpipe"
)
_LIMIT = {"max_pixels": str(MAX_PIXELS)}
_THREADED_PIXELS = 10**6


def open_video(path: Path) -> tuple[InputContainer, av.VideoStream]:
    """A file and its main track. The caller closes the file."""
    options = {"format_whitelist": _FILE_FORMATS, "protocol_whitelist": "file", **_LIMIT}
    try:
        container = av.open(f"file:{path}", options=options)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise PitviperError(f"{path}: {error.strerror}.") from error
    except (av.FFmpegError, UnicodeError) as error:
        raise PitviperError(
            f"{path}: not a video, or one cut short before its index was written."
        ) from error
    return container, _main_track(container, str(path), live=False)


def open_video_stream(
    url: str, options: Mapping[str, str], timeout: tuple[float, float]
) -> tuple[InputContainer, av.VideoStream]:
    """The same for a URL. `timeout` is for opening and for reading. PyAV's errors pass through."""
    container = av.open(url, options={**options, **_LIMIT}, timeout=timeout)
    return container, _main_track(container, url, live=not container.duration)


def _main_track(container: InputContainer, name: str, live: bool) -> av.VideoStream:
    tracks = [
        track
        for track in container.streams.video
        if track.codec_context and not track.disposition & Disposition.attached_pic
    ]
    try:
        if not tracks:
            raise PitviperError(f"{name}: it holds no video that can be decoded.")
        track = max(tracks, key=lambda t: t.codec_context.width * t.codec_context.height)
        codec = track.codec_context
        check_size(codec.width, codec.height, name)
    except PitviperError:
        container.close()
        raise
    codec.options = dict(_LIMIT)
    # Threads hold frames back, and cost more than they save on small ones.
    threaded = not live and codec.width * codec.height > _THREADED_PIXELS
    codec.thread_count = min(thread_count(), 16) if threaded else 1
    codec.thread_type = "AUTO"
    return track
