import click

from reporter.app.demo import Demo
from reporter.cli import options
from reporter.cli.scan import echo_report


@click.command()
@options.log_options
def command() -> None:
    """Run the real pipeline over a bundled sample estate, at several moments."""
    demo = Demo()
    _heading("The estate, as `scan` shows it")
    echo_report(demo.scan(), max_rows=0)
    for title, run in demo.moments():
        _heading(title)
        click.echo("\n".join(run().lines()))


def _heading(title: str) -> None:
    click.secho(f"\n━━ {title}\n", bold=True)
