description: "Local binary patterns and modified sparse representation: a baseline of Zhao et al. 2015"
extends: sdh-msrc
feature: lbp
classifier: {use: msrc, epsilon: 0.2}
model: lbp-msrc.pitviper
