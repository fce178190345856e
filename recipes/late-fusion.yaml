description: IR-ACF and ACF each scan the whole frame, and their boxes are merged
detectors: {thermal: ir-acf, visible: acf}
fuser: {use: late, rule: dempster}
