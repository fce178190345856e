# The candidate of every format-1 model file, which does not describe its own. Never change it.
layers:
  - {channels: 32, kernel: 6, stride: 4}
  - {channels: 32, stride: 2, name: a}
  - {channels: 32, add: a}
  - {channels: 64, stride: 2, name: b}
  - {channels: 64}
  - {channels: 64, add: b, name: c}
  - {channels: 64}
  - {channels: 64, add: c, name: d}
  - {channels: 64, add: d}
  - {channels: 128, kernel: 1, name: top}
heads: [{input: top, anchor: [24, 60]}]
size_by: height
sizes: [26, 128]
crop: [128, 128]
max_enlargement: 1.5
close_up: [112, 80]
close_up_size: 64
pyramid:
  native: 32
  ample: 32
  usual: [640, 480]
  max_zoom: 2
  step: 2
  between: true
  last: 100
  sizes: [22, 120]
  smallest_reduced: 22
voting: {floor: -1.8, silence: -2.5, voters: 3, gain: 2, nms: 0.5, allies: 0.55}
