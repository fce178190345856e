description: The default for a thermal camera. One small network finds people, and another checks them
band: thermal
model: thermal.pitviper
min_score: 0.85
candidate: convnet
feature: convnet
classifier: {use: mlp, decay: 10}
rescore: {max_boxes: 4, earlier_weight: 0.7}
# The candidate has merged its own guesses; what is left to drop is a limb inside a person.
nms: {overlap: 0.8, measure: smaller}
training:
  min_height: 20
  flip: false
  negatives: 3000
  negatives_per_frame: 4
  negative_overlap: 0.3
  mining_rounds: 0
