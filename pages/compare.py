"""Which method should I trust, and where do they disagree?"""

from clusterlab.dashboard.ui import comparing, map_view, show, source, state

workspace = source.require_table("Compare", "Up to six runs on the same rows, with matching colours.")
recipes = comparing.chosen_runs(workspace)

view = map_view.choose_view(workspace, state.session().recipe, flat_features=True)
runs = comparing.panels(workspace, recipes, view)
comparing.add_or_reset(recipes, runs)
if len(runs) >= 2:
    show.tabs("side-by-side", comparing.side_by_side(workspace, runs))
