"""Methods by tables by seeds, and a preset for each paper. A new one needs a file, and an entry here."""

from clusterlab.dashboard.experiments import (
    gravitational_paper,
    rough_fuzzy_paper,
    ufcm_paper,
    weighted_paper,
)

PRESETS = {
    module.PRESET.key: module.PRESET
    for module in (weighted_paper, gravitational_paper, rough_fuzzy_paper, ufcm_paper)
}
