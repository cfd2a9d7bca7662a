"""The errors that users are meant to read."""

_HIDDEN = property(lambda self: None, lambda self, value: None)


class FraudhouseError(Exception):
    """A problem the user can fix. The message names the cause and the fix."""

    # dbt prints whatever a Python model raises with its whole traceback and chain of causes.
    # With these out of its sight, plain `dbt build` shows the message alone.
    __traceback__ = __cause__ = __context__ = _HIDDEN


class Unreachable(FraudhouseError):
    """A source's server fails or refuses. That says nothing of its data, so nothing is held."""
