description: Aggregate channel features of a thermal frame, in a boosted cascade (Brehar et al. 2014)
band: thermal
model: ir-acf.pitviper
candidate: sliding-window
feature:
  use: ir-acf
  span: 16
  cell: 3
  window: [22, 12]
  cell_blur: 0.35
  normalisation: 0.015
  surround: 0.2
classifier: boosted-cascade
nms: {overlap: 0.65, measure: smaller}
training: {min_height: 40, jitter: 3, negative_overlap: 0.4}
