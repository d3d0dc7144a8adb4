"""Every preset that the page and the command offer. A new one needs one file, and one entry here."""

from clusterlab.dashboard.experiments import gravitational, rough_fuzzy, uncertain, weighted

PRESETS = {module.PRESET.key: module.PRESET for module in (weighted, gravitational, rough_fuzzy, uncertain)}
