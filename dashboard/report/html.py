"""The report, one HTML file that opens offline and asks the network for nothing; and a notebook's view."""

import base64
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.cards import Card
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.verdict import STABILITY_HELP, stability_word
from clusterlab.dashboard.charts.theme import color_of, glyph_of
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.limits import LEAST_ROWS
from clusterlab.dashboard.report.content import Content
from clusterlab.dashboard.report.panels import OVERVIEW, Panel, sections_for
from clusterlab.dashboard.wording import counted, percent

MOST_CHOICES = 6
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {
    helper.__name__: helper for helper in (color_of, counted, glyph_of, percent, stability_word)
}
TEMPLATES.globals |= {"stability_help": STABILITY_HELP, "least_rows": LEAST_ROWS}


def report(summary: Summary, *, with_rows: bool = False) -> bytes:
    """With the rows, the map shows them and the whole export is inside."""
    summary = summary if with_rows else summary.without_rows()
    sections = {
        title: [item for panel in panels for item in _items(summary, panel)]
        for title, panels in sections_for(summary).items()
    }
    page = TEMPLATES.get_template("report.html").render(
        summary=summary,
        overview=sections.pop(OVERVIEW),
        sections=sections,
        with_rows=isinstance(summary, Analysis),
        plotly=get_plotlyjs(),
    )
    return page.encode(errors="replace")


def in_notebook(summary: Summary) -> str:
    return TEMPLATES.get_template("notebook.html").render(summary=summary)


def _items(summary: Summary, panel: Panel) -> Iterator[tuple[str, Content, str | None]]:
    """Each with its title, and its download in base 64."""
    made = panel.make(summary)
    if isinstance(made, Content):
        options = summary.table.options if isinstance(summary, Analysis) else None
        yield panel.title, made, made.download and base64.b64encode(to_csv(made.download(), options)).decode()
    elif made is not None:
        made_in_turn = ((title, make()) for title, make in islice(made.items(), MOST_CHOICES))
        # A table of one column would only repeat the means.
        yield from ((title, own, None) for title, own in made_in_turn if own.figure is not None)


def facts_in_html(card: Card) -> str:
    return TEMPLATES.get_template("facts.html").render(card=card)
