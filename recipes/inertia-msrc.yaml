description: "Inertia and modified sparse representation: a baseline of Zhao et al. 2015"
extends: sdh-msrc
feature: inertia
model: inertia-msrc.pitviper
