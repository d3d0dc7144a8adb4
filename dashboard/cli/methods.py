"""`clusterlab methods`: the catalogue."""

import click

from clusterlab.dashboard.analysis.catalogue import METHODS


@click.command()
def methods() -> None:
    """List the methods, and the settings that `run --set` takes."""
    for method in METHODS.values():
        click.echo(f"{method.key}: {method.title}. {method.summary}")
        for option in method.options.values():
            span = "true|false" if option.low is None else f"{option.low:g}..{option.high:g}"
            default = "automatic" if option.default is None else str(option.default).lower()
            click.echo(f"    {option.name} = {'|'.join(option.choices) or span} (default: {default})")
