"""The package's exceptions, and the wording that they share."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """Whatever kept Assay from giving a verdict. A wrong result is no error: see `Results`."""


class InputError(Error, ValueError):
    """Bad usage or input, as for the program's exit code 2."""


class Unavailable(Error):
    """The program, a backend or a framework is not to be had, as for its exit code 3."""


class Declined(Exception):
    """Raised in a kernel, it makes the problem `unsupported`, with this reason."""


def suggestion(word: str, choices: Iterable[str], likeness: float = 0.6) -> str:
    """Gives "; did you mean 'x'?" where the word is a likely slip for a choice, or else ""."""
    near = difflib.get_close_matches(word.lower(), list(choices), 1, likeness)
    return f"; did you mean '{near[0]}'?" if near else ""
