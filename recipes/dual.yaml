description: The default for a thermal and a visible camera; it carries on when either fails
detectors: {thermal: thermal, visible: visible}
fuser: {use: cooperative, quick: true}
