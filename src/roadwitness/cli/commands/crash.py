"""`crash`."""

import typer

app = typer.Typer()
