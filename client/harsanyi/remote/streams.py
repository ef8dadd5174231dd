"""One group of rows on its way through ExplainMany.

Each group is a call of its own. So groups spread over replicas, and a failed call resumes at its next row.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from harsanyi._model import Outcome
from harsanyi.remote.connection import Attempts, Connection, work_seconds
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.row_pb2 import Row
from harsanyi.v1.settings_pb2 import Settings
from harsanyi.wire import failures


class Group:
    def __init__(
        self, connection: Connection, name: str, version: int, rows: Sequence[Row], settings: Settings
    ) -> None:
        self._header = {"model": name, "version": version, "settings": settings}
        self._rows, self._done = rows, 0
        self.attempts = Attempts(connection, work_seconds(settings))
        self.restart()

    @property
    def finished(self) -> bool:
        return self._done == len(self._rows)

    def restart(self) -> None:
        request = pb.ExplainManyRequest(rows=self._rows[self._done :], **self._header)  # type: ignore[arg-type]
        self.call: Any = self.attempts.start("ExplainMany", iter([request]))

    def outcomes(self, response: pb.ExplainManyResponse) -> Iterator[Outcome]:
        for result in response.results:
            row, self._done = self._rows[self._done], self._done + 1
            yield failures.from_message(result.error, row) if result.HasField("error") else result.explanation
        self.attempts.advanced()
