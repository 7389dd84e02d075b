"""The one error that is shown to users as a sentence, without a traceback."""


class UserError(ValueError):
    """A request or a file that cannot work. The message names the cause and the fix."""
