"""Commands that run or talk to a gateway."""

import typer

commands = typer.Typer()
