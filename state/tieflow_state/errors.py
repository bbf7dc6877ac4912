"""The errors that users see. Each message is one line that names the cause."""


class TieflowError(Exception):
    """Base of every expected failure; `code` is stable, for programs to branch on."""

    code = "error"


class BadInput(TieflowError, ValueError):
    """A file, row or argument that cannot be used as given."""

    code = "bad_input"


class UnknownUser(TieflowError, LookupError):
    code = "unknown_user"

    def __init__(self, user: str) -> None:
        super().__init__(f"unknown user {user!r}")


class UnknownPlace(TieflowError, LookupError):
    code = "unknown_place"

    def __init__(self, place: str) -> None:
        super().__init__(f"unknown place {place!r}")


class EmptyStore(TieflowError):
    """Nothing was ever written to this store and namespace."""

    code = "empty_store"


class StoreRefused(TieflowError):
    """The store answers but must not be used: other parameters, a newer format, a wrong password."""

    code = "store_refused"


class DamagedStore(StoreRefused):
    """Something other than tieflow removed or changed some of the store's keys."""


class StoreUnavailable(TieflowError):
    """The store cannot be reached or is full. Trying again later may work."""

    code = "store_unavailable"


class RolledBack(TieflowError):
    """The store no longer holds what this writer committed, so its input must be read again."""

    code = "rolled_back"
