"""The convolutional networks behind the `convnet` plugins."""
