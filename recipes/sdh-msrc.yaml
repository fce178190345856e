description: Shape distribution histogram and modified sparse representation (Zhao et al. 2015)
band: thermal
candidate: csm
feature: {use: sdh, pairs: 1000, bins: 20}
classifier: {use: msrc, alpha: 1.5}
# Template boxes of people who walk side by side overlap by half.
nms: {overlap: 0.7}
training: {positives: 50, negatives: 50, jitter: 3, mining_rounds: 0}
model: sdh-msrc.pitviper
