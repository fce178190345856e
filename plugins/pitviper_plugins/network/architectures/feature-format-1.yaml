# The feature of every format-1 model file, which does not describe its own. Never change it.
layers:
  - {channels: 16, kernel: 4, stride: 2}
  - {channels: 32, stride: 2, name: a}
  - {channels: 32, add: a}
  - {channels: 64, stride: 2, name: b}
  - {channels: 64}
  - {channels: 64, add: b}
  - {channels: 96, stride: 2, name: c}
  - {channels: 96}
  - {channels: 96, add: c, name: d}
  - {channels: 96}
  - {channels: 96, add: d}
  - {channels: 128, kernel: 1, name: top}
heads: [{input: top, anchor: [24, 60]}]
size_by: height
sizes: [48, 84]
crop: [96, 64]
max_enlargement: 2
close_up: [96, 64]
close_up_size: 64
