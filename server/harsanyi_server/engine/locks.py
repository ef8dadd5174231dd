"""Settings that harsanyi.toml keeps callers from changing."""

from collections.abc import Callable, Sequence

from harsanyi.errors import SettingsError
from harsanyi.v1 import settings_pb2 as pb
from harsanyi.wire.names import choices, quoted
from harsanyi.wire.settings import FIELDS, OPTIONS
from harsanyi_server.engine.plans import Plan

_EXACT_METHODS = (pb.METHOD_EXACT, pb.METHOD_ENUMERATE, pb.METHOD_TREES)


class Locks:
    def __init__(self, options: Sequence[str]) -> None:
        """Locking an option also locks those that would replace it, as a background replaces a baseline."""
        self._options: dict[str, str] = {}  # by field
        for option in options:
            if option not in OPTIONS:
                raise SettingsError(
                    f"harsanyi.toml locks no option {quoted(option)}. {choices(option, OPTIONS)}"
                )
            oneof = FIELDS[option].containing_oneof
            self._options |= {field.name: option for field in (oneof.fields if oneof else [FIELDS[option]])}

    def refuse_any(self, changes: pb.Settings) -> None:
        for field in self._touched(changes):
            raise self._refusal(field)

    def check(self, changes: pb.Settings, plan: Plan, make_plan: Callable[[pb.Settings], Plan]) -> None:
        """A request may repeat a locked value, in any spelling, as the settings of an answer do."""
        if touched := self._touched(changes):
            allowed = pb.Settings()
            allowed.CopyFrom(changes)
            for field in touched:
                allowed.ClearField(field)
            locked = make_plan(allowed)
            for field in touched:
                if _meaning(plan, field) != _meaning(locked, field):
                    raise self._refusal(field)

    def _touched(self, changes: pb.Settings) -> list[str]:
        return [field.name for field, _ in changes.ListFields() if field.name in self._options]

    def _refusal(self, field: str) -> SettingsError:
        return SettingsError(
            f"The model's harsanyi.toml locks {self._options[field]}. Leave that option out."
        )


def _meaning(plan: Plan, field: str) -> object:
    if field == "target":
        return plan.target
    if field == "method" and plan.settings.method in _EXACT_METHODS:
        return _EXACT_METHODS
    if field in ("players", "split", "spans", "grid", "segments"):
        return plan.players.names, plan.players.owners.tolist()
    if field.startswith(("baseline", "background")):
        return [tensor.tolist() if tensor.dtype == object else tensor.tobytes() for tensor in plan.background]
    return getattr(plan.settings, field)
