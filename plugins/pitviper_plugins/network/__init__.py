"""The small convolutional networks behind the `convnet` plugins.

Only `torch_model`, `loss` and `training` need PyTorch.
"""
