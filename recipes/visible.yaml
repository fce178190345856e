description: The default for a visible camera. One small network finds people, and another checks them
extends: thermal
band: visible
model: visible.pitviper
min_score: 0.8
rescore: {max_boxes: 4, earlier_weight: 0.7, centre: 1, radius: 3.4}
# The candidate has merged its own predictions; what is left to drop is a limb inside a person.
nms: {overlap: 0.8, measure: smaller}
training: {min_height: 20}  # smaller people are too far out of register with their labels
