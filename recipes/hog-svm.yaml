description: "Oriented gradients and a linear SVM: a baseline of Zhao et al. 2015"
extends: hog-msrc
classifier: svm
model: hog-svm.pitviper
