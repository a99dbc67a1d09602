"""Commands that use a model on this computer."""

import typer

commands = typer.Typer()
