"""Commands that make a model."""

import typer

commands = typer.Typer()
