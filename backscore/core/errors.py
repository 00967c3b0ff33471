"""The one error that is meant for a person."""


class UserError(Exception):
    """Bad input or set-up. The message names the cause and the next step, and is shown without a traceback."""
