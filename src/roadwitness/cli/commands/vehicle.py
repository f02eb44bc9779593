"""`live`, `view`, `model` and `doctor`."""

import typer

app = typer.Typer()
