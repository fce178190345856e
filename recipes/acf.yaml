description: Aggregate channel features of a colour frame, in a boosted cascade (Dollár et al. 2014)
band: visible
min_score: 0.3
model: acf.pitviper
candidate: sliding-window
feature:
  use: acf
  span: 16
  cell: 3
  window: [22, 12]
  cell_blur: 0.35
  normalisation: 0.005
  surround: 0.2
classifier: {use: boosted-cascade, shrinkage: 0.3, outlier_share: 0.25, max_miss_rate: 0.03}
nms: {overlap: 0.65, measure: smaller}
training: {min_height: 40, jitter: 3, negative_overlap: 0.4, negatives: 8000, negatives_per_frame: 50}
