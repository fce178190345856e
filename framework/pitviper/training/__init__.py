"""From labelled frames to a trained detector."""

from pitviper.training.trainer import Trainer, train

__all__ = ["Trainer", "train"]
