"""The two ways a job ends badly."""

from collections.abc import Collection


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the way out."""


class CheckFailed(Exception):
    """The job ran, and what it checked is not right."""


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{option} is one of {', '.join(choices)}, not {value}")
