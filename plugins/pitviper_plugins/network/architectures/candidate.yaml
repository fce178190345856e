# A plain backbone and a feature pyramid, with a head at each of strides 8, 16 and 32.
# Channels come in sixteens, the width of ONNX Runtime's fastest convolutions.
layers:
  - {channels: 32, kernel: 8, stride: 4}
  - {channels: 64, stride: 2, name: a8}
  - {channels: 64, add: a8, name: c8}
  - {channels: 96, stride: 2, name: a16}
  - {channels: 96}
  - {channels: 96, add: a16, name: b16}
  - {channels: 96, add: b16, name: c16}
  - {channels: 128, stride: 2, name: a32}
  - {channels: 128}
  - {channels: 128, add: a32, name: b32}
  - {channels: 128}
  - {channels: 128, add: b32, name: p32}
  - {channels: 96, kernel: 1, name: down32}
  - {channels: 96, kernel: 1, input: c16, add: down32}
  - {channels: 64, name: p16}
  - {channels: 64, kernel: 1, name: down16}
  - {channels: 64, kernel: 1, input: c8, add: down16}
  - {channels: 48, name: p8}
heads:
  - {input: p8, anchor: [12, 22]}
  - {input: p16, anchor: [34, 64]}
  - {input: p32, anchor: [100, 170]}
sizes: [8, 256]
crop: [256, 256]
max_enlargement: 2.5
close_up: [96, 96]
close_up_size: 56
pyramid:
  native: 12
  ample: 24
  usual: [320, 240]
  max_zoom: 2
  step: 4
  last: 280
  sizes: [6, 300]
  smallest_reduced: 45
  drops_parts: true
voting: {floor: -3.8, silence: -5, voters: 2, gain: 1, nms: 0.55, allies: 0.6}
