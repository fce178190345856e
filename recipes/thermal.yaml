description: The default for a thermal camera. One small network finds people, and another checks them
band: thermal
model: thermal.pitviper
min_score: 0.81
candidate: convnet
feature: convnet
classifier: {use: mlp, decay: 10}
rescore: {max_boxes: 3, earlier_weight: 0.85, centre: -0.2, radius: 1.2}
nms: {overlap: 0.65}  # the candidate has merged its own predictions
training:
  flip: false
  negatives: 3000
  negatives_per_frame: 4
  negative_overlap: 0.3
  mining_rounds: 0
