"""`ekspath recover`: makes a stack's state agree with AWS after a killed update. The Pulumi program never loads it."""


class RecoveryError(Exception):
    """The command cannot go on. The message is for the user, and holds no secret."""
