description: "Shape distribution histogram and sparse representation: a baseline of Zhao et al. 2015"
extends: sdh-msrc
classifier: src
model: sdh-src.pitviper
