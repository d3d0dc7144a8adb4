"""Which method should I trust, and where do they disagree?"""

from clusterlab.dashboard.ui import map_view, show, source, state
from clusterlab.dashboard.ui.parts import compare

workspace = source.require_table(
    "Compare", "Your answer beside up to five other runs, with matching colours."
)
recipes = [state.session().recipe, *compare.other_runs(workspace)]

view = map_view.choose_view(workspace, state.session().recipe, flat_features=True)
runs = compare.panels(workspace, recipes, view)
compare.add_or_reset(workspace, recipes)
if len(runs) >= 2:
    show.tabs("side-by-side", compare.side_by_side(runs))
