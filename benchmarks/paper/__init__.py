"""The paper's experiments, measured through the product. docs/paper.md sets the results beside the paper's."""

from benchmarks.paper import figures, planted, tables, text
from benchmarks.paper.models import Zoo


def run(arguments):
    zoo = Zoo(arguments.data, arguments.folder)
    planted.table_1(arguments)
    tables.accuracy(zoo)
    tables.table_2(zoo)
    tables.table_5(zoo)
    figures.figures_5_and_9(zoo)
    figures.figure_6(zoo)
    figures.figure_8(zoo)
    figures.figure_20(zoo)
    text.table_4(arguments)
