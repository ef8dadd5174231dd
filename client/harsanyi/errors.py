"""The errors that Harsanyi raises, the same embedded and remote."""

from typing import Self

CELL = "<value>"


class HarsanyiError(Exception):
    """The base of every error. On its own, a fault in the server."""

    # Where the message shows a caller's data: the text that a server sends in its place, with CELL for the
    # value, and that value as the message quotes it.
    discreet: str | None = None
    cell: str | None = None

    def hiding(self, discreet: str | None, cell: str | None = None) -> Self:
        self.discreet, self.cell = discreet, cell
        return self


class InputError(HarsanyiError):
    """A row or a data file does not fit the model."""


class SettingsError(HarsanyiError):
    """An option or harsanyi.toml is wrong, or a needed one is missing."""


class LimitError(HarsanyiError):
    """The request is past a limit. A retry will not help."""


class ScoreError(HarsanyiError):
    """The model gave no finite score for some coalition."""


class ModelError(HarsanyiError):
    """The model cannot be loaded or run correctly."""


class ModelNotFoundError(ModelError):
    """There is no such model, version or file."""


class SetupError(HarsanyiError):
    """A package, a device or a port that the job needs is not usable."""


class UnavailableError(HarsanyiError):
    """The server cannot be reached."""


class OverloadedError(UnavailableError):
    """The server's queue is full."""

    retry_after = 0.1  # seconds


class DeadlineError(HarsanyiError):
    """The call ran out of time, or would have."""


class AuthenticationError(HarsanyiError):
    """The token is missing or wrong."""


class PermissionDeniedError(AuthenticationError):
    """The call needs the admin token, or the server has none."""
