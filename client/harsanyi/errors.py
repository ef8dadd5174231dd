"""The errors that Harsanyi raises, the same embedded and remote."""


class HarsanyiError(Exception):
    """The base of every error. On its own, a fault in the server."""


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


class DeadlineError(HarsanyiError):
    """The call ran out of time or was cancelled."""
