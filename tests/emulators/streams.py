"""Live H.264 in MPEG-TS, sent over loopback by UDP or RTSP."""

import base64
import itertools
import socket
import socketserver
import struct
import threading
import time
from contextlib import suppress
from fractions import Fraction

import av

LOOPBACK = "127.0.0.1"
_DATAGRAM = 7 * 188


def free_udp_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


class Broadcast:
    """Encodes `picture(index)` in real time. `spoil` may change or withhold each datagram."""

    def __init__(self, picture, send, rate=30):
        self.picture, self.spoil, self.stalled = picture, lambda datagram: datagram, False
        self._send, self._rate, self._stop = send, rate, threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self):
        self._stop.set()
        self._thread.join()

    def write(self, data):
        with suppress(OSError):
            for start in range(0, len(data), _DATAGRAM):
                self._send(self.spoil(data[start : start + _DATAGRAM]))

    def _pictures(self):
        start = time.monotonic()
        for index in itertools.count():
            if self._stop.wait(start + index / self._rate - time.monotonic()):
                return
            if not self.stalled:
                yield index, self.picture(index)

    def _run(self):
        for shape, pictures in itertools.groupby(self._pictures(), lambda pair: pair[1].shape):
            with av.open(self, "w", "mpegts", options={"flush_packets": "1"}) as container:
                options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18"}
                stream = container.add_stream("h264", self._rate, options)
                encoder = stream.codec_context
                encoder.height, encoder.width = shape[:2]
                encoder.gop_size, encoder.thread_count = self._rate // 2, 1
                for index, image in pictures:
                    frame = av.VideoFrame.from_ndarray(image, "rgb24" if shape[2:] else "gray")
                    frame.pts, frame.time_base = index, Fraction(1, self._rate)
                    container.mux(stream.encode(frame))


class UdpBroadcast(Broadcast):
    def __init__(self, picture, port, rate=30):
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        super().__init__(picture, lambda data: self._socket.sendto(data, (LOOPBACK, port)), rate)

    def stop(self):
        super().stop()
        self._socket.close()


class RtspCamera(socketserver.ThreadingTCPServer):
    """It asks for a password, and sends RTP inside the TCP connection."""

    daemon_threads = True

    def __init__(self, picture, credentials, tls=None):
        super().__init__((LOOPBACK, 0), _RtspSession)
        self.connections = self.requests = 0
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.picture, self.credentials = picture, base64.b64encode(credentials.encode()).decode()
        self.address = f"{LOOPBACK}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _RtspSession(socketserver.StreamRequestHandler):
    SDP = f"v=0\r\ns=camera\r\nc=IN IP4 {LOOPBACK}\r\nm=video 0 RTP/AVP 33\r\na=control:video\r\n"

    def handle(self):
        self.server.connections += 1
        self._numbers, broadcast = itertools.count(), None
        with suppress(OSError):
            while lines := list(iter(lambda: self.rfile.readline().decode("latin1").strip(), "")):
                self.server.requests += 1
                headers = dict(line.partition(": ")[::2] for line in lines[1:])
                status, extra, body = "200 OK", "", ""
                if headers.get("Authorization") != f"Basic {self.server.credentials}":
                    status, extra = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n'
                elif lines[0].startswith("DESCRIBE"):
                    extra, body = f"Content-Length: {len(self.SDP)}\r\n", self.SDP
                elif lines[0].startswith("SETUP"):
                    extra = "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                reply = f"RTSP/1.0 {status}\r\nCSeq: {headers.get('CSeq')}\r\n{extra}\r\n{body}"
                self.wfile.write(reply.encode())
                if lines[0].startswith("PLAY"):
                    broadcast = Broadcast(self.server.picture, self._send)
        if broadcast:
            broadcast.stop()

    def _send(self, data):
        number = next(self._numbers) % 2**16
        rtp = struct.pack(">BBHII", 0x80, 33, number, 3000 * number, 1) + data
        self.wfile.write(struct.pack(">cBH", b"$", 0, len(rtp)) + rtp)
