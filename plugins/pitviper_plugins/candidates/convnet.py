"""A small convolutional network that finds and scores people by itself."""

import math

from pydantic import Field

from pitviper import Adjustable, Candidate, Frame, Pictures, PitviperError, Regions
from pitviper.types import Boxes
from pitviper_plugins.network import inputs, scanning
from pitviper_plugins.network.plugin import NetworkPlugin

_MAX_PIXELS = 200_000_000


class ConvnetCandidate(NetworkPlugin, Candidate):
    """A small convolutional network, which finds people of any size and pose.

    It sees local contrast only, so a camera's gain, offset and polarity do not matter.
    """

    name = "convnet"
    scored = True
    steps_for_a_frame = 10

    min_height: Adjustable[float | None] = Field(default=None, ge=4, le=10_000)
    """The shortest people to look for, in pixels. The frame is scaled to suit.

    By default what the model finds unaided, which is 12 for `thermal` and 32 for `visible`, and
    less in small frames.
    """

    def propose(self, frame: Frame) -> Regions:
        pixels = frame.width * frame.height
        pyramid, _ = scanning.rules_of(self.network.architecture)
        if self.min_height:
            zoom = max(pyramid.native / self.min_height, min(pyramid.ample / self.min_height, 1))
        else:
            zoom = min(max(math.sqrt(math.prod(pyramid.usual) / pixels), 1), pyramid.max_zoom)
        if zoom > 1 and pixels * zoom**2 > _MAX_PIXELS:
            raise PitviperError(
                f"A min_height of {self.min_height:g} would enlarge a {frame.width}×{frame.height} "
                f"frame past {_MAX_PIXELS // 10**6} megapixels. Ask for taller people."
            )
        return Regions(frame, *scanning.scan(self.network, inputs.shades(frame), zoom))

    def near(self, frame: Frame, xyxy: Boxes) -> Regions:
        return Regions(frame, *scanning.look_near(self.network, frame, xyxy))

    def explain(self, regions: Regions) -> Pictures:
        picture = inputs.shades(regions.frame)
        return {"contrast": inputs.normalise(picture)}
