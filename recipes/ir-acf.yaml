description: Aggregate channel features on the thermal band, in a boosted cascade (Brehar et al. 2014)
band: thermal
model: ir-acf.pitviper
candidate: sliding-window
feature: ir-acf
classifier: boosted-cascade
suppression: {overlap: 0.65, measure: smaller}
training: {min_height: 40, jitter: 3, negative_overlap: 0.25}
