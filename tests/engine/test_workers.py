import threading

import pytest

from harsanyi_server.engine import workers


@pytest.mark.parametrize("groups", [[], [[]], [[1]], [range(5), [], range(5, 3000)]])
def test_results_keep_their_order(groups):
    assert list(workers.map_in_order(str, groups)) == [str(item) for group in groups for item in group]


@pytest.mark.skipif(workers.cores() < 2, reason="needs a second core")
def test_a_lone_row_of_a_stream_gets_a_helper():
    meeting = threading.Barrier(2)

    def row(item):
        workers.for_each(2, lambda _: meeting.wait(30))
        return item

    assert list(workers.map_in_order(row, [[1], [2], [3]])) == [1, 2, 3]
