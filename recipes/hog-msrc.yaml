description: "Oriented gradients and modified sparse representation: a baseline of Zhao et al. 2015"
extends: sdh-msrc
feature: {use: hog, cell: 4, block: 2, span: 8, window: [8, 6]}
model: hog-msrc.pitviper
