"""The exceptions that pages and the command show as they are."""


class UserError(Exception):
    """Something the user can mend. The message is plain text that names the cause and the remedy."""


class TooSlowError(UserError):
    """One click has used up its time. Unlike other errors, this ends the runs that were to follow too."""
