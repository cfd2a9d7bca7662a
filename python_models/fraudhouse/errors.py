"""The one error that users are meant to read."""


class FraudhouseError(Exception):
    """A problem the user can fix. The message names the cause and the fix."""
