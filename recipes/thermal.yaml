description: The default for a thermal camera, a small convolutional network on local contrast
band: thermal
model: thermal.pitviper
candidate: convnet
# The network has merged its own guesses; what is left to drop is a limb inside a person.
suppression: {overlap: 0.8, measure: smaller}
