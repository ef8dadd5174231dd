"""Explaining whole datasets. Needs the extra [batch]."""

from harsanyi._extras import require

require("pyarrow", "Explaining a dataset", "batch")

from harsanyi.batch.explainer import BatchExplainer  # noqa: E402
from harsanyi.batch.summary import Summary, summarise  # noqa: E402

__all__ = ["BatchExplainer", "Summary", "summarise"]
