"""The one exception that pages and the command show as it is."""


class UserError(Exception):
    """Something the user can mend. The message is plain text that names the cause and the remedy."""
