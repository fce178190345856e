description: "Shape distribution histogram and a linear SVM: a baseline of Zhao et al. 2015"
extends: sdh-msrc
classifier: svm
model: sdh-svm.pitviper
