"""How the store fails."""

from heat_like.errors import HeatLikeError


class StoreError(HeatLikeError):
    """The database failed, and the transaction may be tried again. If that was at its commit, it may have counted."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "StoreError")


class Unstorable(HeatLikeError):
    """The database refuses a value, and would do so again."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the database cannot store a value: {cause}", "RequestLimitExceeded")
