description: The best for a camera that does not move; it needs no labels and no empty frame
band: thermal
candidate: silhouettes
# The figures already explain different pixels, and their boxes may overlap a lot.
nms: {overlap: 0.8}
model: fixed-camera.pitviper
