description: The default for a thermal and a visible camera; it carries on when either fails
min_score: 0.81  # as thermal's
detectors: {thermal: thermal, visible: visible}
fuser: {use: cooperative, quick: true, checks: 26, visible_weight: 0.5, veto: 1.5}
