"""The `registration:` section of a recipe."""

from pitviper.plugin import Strict


class RegistrationSettings(Strict):
    """How the visible image maps onto the thermal one."""
