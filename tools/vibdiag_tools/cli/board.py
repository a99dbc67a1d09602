"""Commands that put the gateway on a board, real or emulated."""

import typer

commands = typer.Typer()
