description: The default for a visible camera, with the same two networks as `thermal`
extends: thermal
band: visible
model: visible.pitviper
min_score: 0.8
