"""Spoilt Tau 2 packets must end in a sound packet or in our own error. Argument: seconds."""

import io
import random
import sys
import time
from collections import Counter

from pitviper import PitviperError
from pitviper_plugins.sensors.tau2.packets import Packet, decode, encode

rng, outcomes = random.Random(0), Counter()
deadline = time.monotonic() + float(sys.argv[1] if sys.argv[1:] else 20)


def some_packet():
    length = rng.choice([0, 2, 4, 8, 32, 500, 502, rng.randrange(600)])
    return encode(Packet(rng.randrange(256), rng.randbytes(length), rng.randrange(256)))


while time.monotonic() < deadline:
    wire = bytearray(b"".join(some_packet() for _ in range(rng.randint(1, 3))))
    for _ in range(rng.randint(0, 5)):
        start = rng.randint(0, rng.choice([12, len(wire)]))
        patch = rng.choice([b"", b"\x6e", rng.randbytes(rng.randint(1, 9)), some_packet()[:8]])
        wire[start : start + rng.choice([0, 1, 2, 9, 999])] = patch
    try:
        packet = decode(io.BytesIO(wire).read)
    except PitviperError as error:
        outcomes[str(error)] += 1
    else:
        assert encode(packet) in wire, wire.hex()
        outcomes["a packet that was sent"] += 1
print(f"{outcomes.total():,} inputs: {dict(outcomes)}")
