"""`fleet`."""

import typer

app = typer.Typer()
