"""The `paper` recipe on every task in $VIBDIAG_DATA: python benchmarks/paper.py"""

from accuracy import OPEN_TASKS, TASKS, WINDOW
from scoring import PAPERS_FIVE, percent, score_ours, table, task_rows
from vibdiag_edge import UNKNOWN


def row(task: str) -> list[object]:
    own, named = (
        score_ours(*task_rows(task), WINDOW, recipe="paper", features=features)
        for features in (5, PAPERS_FIVE)
    )
    return [task, own.accuracy, percent(own.verdicts == UNKNOWN), own.misnamed, named.accuracy]


if __name__ == "__main__":
    header = ["Task", "Own selection, % right", "% unknown", "% wrong name", "The paper's five, % right"]
    table(header, map(row, TASKS + OPEN_TASKS))
