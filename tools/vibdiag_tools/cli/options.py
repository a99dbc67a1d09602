"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DATA_HELP = "A recording, a folder with one sub-folder per label, or a manifest."

Data = Annotated[Path, typer.Argument(metavar="DATA", help=DATA_HELP)]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file made by `vibdiag train`.")]
Rate = Annotated[float | None, typer.Option(metavar="HZ", help="Sample rate of files that do not give one.")]
Channels = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="Channels to use: names, or positions from 0, with commas."),
]
Window = Annotated[
    int | None, typer.Option(metavar="SAMPLES", help="Window length. By default it follows the rate.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seed of every random choice.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
