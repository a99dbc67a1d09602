"""The two ways a job ends badly."""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the way out."""


class CheckFailed(Exception):
    """The job ran, and what it checked is not right."""
