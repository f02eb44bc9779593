"""`calibrate`."""

import typer

app = typer.Typer()
