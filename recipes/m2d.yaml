description: One particle swarm searches IR-ACF and ACF together (Blondel et al. 2016)
detectors: {thermal: ir-acf, visible: acf}
# A short search that beats the vectorised scan. Plain `fuser: m2d` has the paper's settings.
fuser:
  use: m2d
  density: 64
  max_iterations: 2
  max_contractions: 1
  horizon: 128
  finalists: 4
  landing_trees: 4
  peel: true
