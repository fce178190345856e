# Finer than the candidate, to look at a few boxes that are brought to one size.
layers:
  - {channels: 32, kernel: 4, stride: 2}
  - {channels: 48, stride: 2, name: a4}
  - {channels: 48, add: a4}
  - {channels: 96, stride: 2, name: a8}
  - {channels: 96}
  - {channels: 96, add: a8, name: b8}
  - {channels: 96, add: b8}
  - {channels: 128, kernel: 1, name: top}
heads: [{input: top, anchor: [18, 36]}]
sizes: [27, 52]
crop: [128, 128]
max_enlargement: 3.5
close_up: [64, 64]
close_up_size: 38
