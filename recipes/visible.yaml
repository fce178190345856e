description: The default for a visible camera, a small convolutional network on local contrast
band: visible
model: visible.pitviper
candidate: convnet
# The network has merged its own guesses; what is left to drop is a limb inside a person.
suppression: {overlap: 0.8, measure: smaller}
