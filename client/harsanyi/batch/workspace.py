"""The folder in which a job keeps its finished parts, so that it can resume after a kill."""

import contextlib
import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from harsanyi._writing import replacing
from harsanyi.batch import outputs
from harsanyi.errors import SettingsError, SetupError

_PART = re.compile(r"(\d+)\+(\d+)\.(\d+)\.part")


class Tally(NamedTuple):
    rows: int = 0
    failed: int = 0


@dataclass(frozen=True)
class Workspace:
    output: Path

    @property
    def folder(self) -> Path:
        return self.output.with_name(f"{self.output.name}.partial")

    @contextlib.contextmanager
    def claimed(self, identity: dict[str, Any], force: bool) -> Iterator[Tally]:
        """Gives what an earlier run has done. `identity` holds all that the output depends on."""
        manifest = self.folder / "job.json"
        if self.output.exists() and not (force or manifest.exists()):
            raise SettingsError(f"{self.output} exists. Add --force to replace it.")
        try:
            self.folder.mkdir(exist_ok=True)
            with filelock.FileLock(self.folder / "lock", timeout=0):
                resuming = not force and manifest.exists() and any(self.folder.glob("*.part"))
                earlier = json.loads(manifest.read_bytes()) if resuming else {}
                if changed := [name for name in earlier if earlier[name] != identity.get(name)]:
                    raise SettingsError(
                        f"{self.folder} holds a job that differs in its {' and '.join(changed)}. Resume it as it "
                        "was begun, or add --force to start afresh."
                    )
                parts, done = self._finished() if earlier else ([], Tally())
                for stray in {*self.folder.glob("*.part"), *self.folder.glob("*.draft")} - set(parts):
                    stray.unlink()
                with replacing(manifest) as draft:
                    draft.write_text(json.dumps(identity))
                yield done
        except filelock.Timeout:
            raise SetupError(f"Another job is writing {self.output}.") from None
        except OSError as error:
            raise SetupError(f"Cannot write {self.output}: {error.strerror or error}.") from None
        shutil.rmtree(self.folder, ignore_errors=True)

    def store(self, table: Any) -> int:
        """Keep the explanations of consecutive rows, and give their number. Any process may call this."""
        first, failed = table["row"][0].as_py(), len(table) - table["error"].null_count
        with replacing(self.folder / f"{first:012}+{len(table)}.{failed}.part") as draft:
            outputs.write_part(table, outputs.kind_of(self.output), draft, first == 0)
        return len(table)

    def finish(self, rows: int) -> Tally:
        parts, done = self._finished()
        if done.rows != rows:
            raise SetupError(
                f"Only {done.rows:,} of {rows:,} rows were stored. Run the command again to resume."
            )
        with replacing(self.output, self.folder) as draft:
            outputs.join_parts(parts, outputs.kind_of(self.output), draft)
        return done

    def _finished(self) -> tuple[list[Path], Tally]:
        """The parts from row 0 up to the first gap."""
        parts, done = [], Tally()
        for path in sorted(self.folder.glob("*.part")):
            if (found := _PART.fullmatch(path.name)) and int(found[1]) == done.rows:
                parts.append(path)
                done = Tally(done.rows + int(found[2]), done.failed + int(found[3]))
        return parts, done
