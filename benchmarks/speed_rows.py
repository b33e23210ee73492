"""The rows of the speed benchmark, and their targets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    log: str
    ours: str
    peers: tuple[str, ...] = ()
    least_ratio: float = 0.0
    most_seconds: float = float("inf")
    most_gigabytes: float = float("inf")
    has_reference: bool = False
    ten_times: str = ""
    """The row that this one is ten times the size of."""
    baseline: str = ""
    most_of_baseline: float = float("inf")


LEAST_OF_SIMPY = 0.12
MOST_ERROR, MOST_GROWTH, MOST_PAGE_BYTES, MOST_HELP_SECONDS = 1e-6, 12, 5e6, 0.5
_HARD = "Whole audit, 1M votes, 10,000 items"
ROWS = {
    "scores": Row("Scores, 1M votes, 100 items", "100 items", "scores", ("evalica",), 1, has_reference=True),
    "factorize": Row(
        "The same, against coding its three columns",
        "100 items",
        "scores",
        baseline="pandas.factorize",
        most_of_baseline=2,
    ),
    "ties": Row("The same with 20% ties", "100 items, ties", "scores", ("evalica",), 1),
    "items": Row("Scores, 1M votes, 10,000 items", "10,000 items", "scores", ("evalica",), 15, has_reference=True),
    "intervals": Row(
        "Clustered intervals, 1M votes, 100 items", "annotators", "intervals", ("arena-rank",), 8, has_reference=True
    ),
    "style": Row(
        "Scores, 1M votes, 100 items, 4 style features",
        "style",
        "scores",
        ("scikit-learn, dense", "scikit-learn, sparse", "scikit-learn, sparse, default tolerance"),
        4,
        has_reference=True,
    ),
    "arena": Row(
        "Whole audit, 1M votes, 5,000 annotators", "arena", "audit", ("evalica bootstrap",), 1, most_gigabytes=2
    ),
    "rlhf": Row("Whole audit, 100,000 pairs of 1 KB texts", "rlhf", "audit", most_seconds=60, most_gigabytes=2),
    "crowd": Row("Whole audit, 1M annotators of one vote each", "one vote each", "audit", most_gigabytes=2),
    "chain": Row(f"{_HARD} in a chain", "chain", "audit", most_gigabytes=2),
    "bridges": Row(f"{_HARD} with thin bridges", "bridges", "audit", most_gigabytes=2),
    "tail": Row(f"{_HARD}, a chain on a mixed core", "tail", "audit", most_gigabytes=2),
    "zipf": Row(f"{_HARD} with heavy-tailed degrees", "heavy tails", "audit", most_gigabytes=2),
    "arena-x10": Row(
        "Whole audit, 10M votes, 50,000 annotators", "arena x10", "audit", most_gigabytes=12, ten_times="arena"
    ),
    "rlhf-x10": Row("Whole audit, 1M pairs of 1 KB texts", "rlhf x10", "audit", most_gigabytes=12, ten_times="rlhf"),
}
