"""From files to a vote log, and from a vote log to scores."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from typing import Any

import pandas as pd

from prefaudit.api.arguments import Paths, as_names
from prefaudit.api.leaving_out import without_accounts
from prefaudit.api.reading import load_log, load_table, read_options
from prefaudit.errors import require_choice
from prefaudit.progress import Progress, silent
from prefaudit.ranking.scales import SCALES
from prefaudit.ranking.standings import on_scale, standings
from prefaudit.ranking.style import columns_to_read
from prefaudit.text import counted, tallied
from prefaudit.votes.pseudonyms import with_pseudonyms
from prefaudit.votes.schema import Provenance


def read_votes(
    path: Paths | Any,
    *,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    order: str | None = None,
    features: Sequence[str] = (),
    keep: Sequence[str] = (),
    id_case: str | None = None,
    date_order: str | None = None,
    format: str | None = None,
    top: int | None = None,
    items: str | PathLike[str] | None = None,
    annotators: str | PathLike[str] | None = None,
    judges: Collection[str] = (),
    people: Collection[str] = (),
    criterion: str | None = None,
    encoding: str | None = None,
    strict_times: bool = True,
    require_ids: bool = True,
    real_names: bool = False,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Read files, folders or a table as one vote log, with the standard column names.

    Common column names and the exports of labelling tools are recognised, so most files need no options. Every row is
    either used or counted with a reason, which a report on the log then shows.

    Parameters
    ----------
    path : path, list of paths or table
        A CSV, TSV, JSON, JSON Lines, Parquet or Excel file, a folder of them, or a list of files and folders. It may
        also be a pandas or polars frame, an Arrow table or a Hugging Face `Dataset`.
    columns : dict, optional
        The column that plays each role, where its name is not recognised, as in `{"winner": "pick"}`. An empty name
        leaves the role unfilled. This is `--map` on the command line.
    labels : dict, optional
        What each value in the winner column means: `"left"`, `"right"`, `"tie"`, `"both_bad"` or `"skip"`. Bare numbers
        always need this, as in `{"1": "left", "2": "right"}`. This is `--label` on the command line.
    order : {"shown", "randomised", "unknown"}, optional
        What is known of the display order: that `left` was shown on the left or first, that it was also placed there at
        random, or that the order is lost. By default this follows from the format.
    features : list of str, optional
        Features to read, as numbers or vectors. Each name X stands for the two columns `left_X` and `right_X`.
    keep : list of str, optional
        Columns of your own to keep, such as one that your own audit needs. Each is read as numbers if every cell is
        one, with true and false as 1 and 0, and otherwise as text.
    id_case : {"merge", "keep"}, optional
        Whether ids that differ only in letter case are one id or several. Without it, a log with such ids is refused.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year in dates such as 01/02/2025. It is needed only if no row settles it.
    format : str, optional
        The kind of file: `"votes"`, `"ratings"`, or an export such as `"label-studio"`. Exports are recognised without
        it. Ratings become a vote for every two items that one annotator rated.
    top : int, optional
        The number of most-rated items to keep. It goes with `format="ratings"`.
    items : path, optional
        A table with a row for each item, which gives its name, text, length or features. It can be joined only to
        files.
    annotators : path, optional
        A table with a row for each annotator, which gives their group. It can be joined only to files.
    judges : list of str, optional
        Annotators to treat as LLM judges, besides those that the log declares or whose ids name a model. `*` is a
        wildcard.
    people : list of str, optional
        Annotators to treat as people, although they would be taken for LLM judges. `*` is a wildcard.
    criterion : str, optional
        The question whose answers to keep, if the log asks several. By default all are kept.
    encoding : str, optional
        The encoding of the text files, such as `"cp1251"`. By default it is detected.
    strict_times : bool, default True
        Whether a time that cannot be read is an error. If not, an ambiguous date is read day first, and a column of
        times that still cannot be read is left empty.
    require_ids : bool, default True
        Whether to skip a row in which a response's id is blank. If not, that response is known by its text.
    real_names : bool, default False
        Whether errors and progress may show e-mail addresses, IP addresses and crowd workers' ids. The returned table
        always holds the ids as written.
    progress : callable, optional
        A function that is called with a short description of each step as it starts. `print` will do.

    Returns
    -------
    pandas.DataFrame
        A row for each vote. It has `left`, `right` and `winner`, and whichever optional columns the log fills, such as
        `annotator` and `prompt`. Other columns are dropped, unless they are in `keep` or their names start with
        `left_` or `right_`.

    Raises
    ------
    InputError
        If a file cannot be read, or a column or value is missing or ambiguous. The message says where, and what would
        settle it.

    Examples
    --------
    >>> import pandas as pd
    >>> import prefaudit
    >>> table = pd.DataFrame({"model_a": ["ant", "bee"], "model_b": ["bee", "cat"], "pick": [1, 2]})
    >>> votes = prefaudit.read_votes(table, columns={"winner": "pick"}, labels={"1": "left", "2": "right"})
    >>> votes[["left", "right", "winner"]]
      left right winner
    0  ant   bee   left
    1  bee   cat  right
    """
    options = read_options(
        columns=columns,
        labels=labels,
        order=order,
        features=features,
        keep=as_names(keep),
        id_case=id_case,
        date_order=date_order,
        format=format,
        top=top,
        items=items,
        annotators=annotators,
        judges=judges,
        people=people,
        criterion=criterion,
        encoding=encoding,
        strict_times=strict_times,
        require_ids=require_ids,
    )
    return load_table(path, options, real_names, progress)


def _skip_notes(read: Provenance) -> list[str]:
    return [
        f"Skipped {counted(sum(reasons.values()), what)}: {tallied(reasons)}."
        for what, reasons in (("row", read.skipped), ("answer", read.skipped_answers))
        if reasons
    ] + read.notes


def rank(
    votes: Paths | pd.DataFrame,
    ties: str = "davidson",
    intervals: bool = True,
    *,
    features: Sequence[str] = (),
    grades: bool = True,
    scale: str = "log-odds",
    unseat: bool = False,
    without: Collection[str] = (),
    without_flagged: bool = False,
    judges: Collection[str] = (),
    people: Collection[str] = (),
    criterion: str | None = None,
    real_names: bool = False,
) -> pd.DataFrame:
    """Score the items of a vote log with the Bradley-Terry model.

    Scores are natural log-odds with a mean of zero: item i beats item j with probability `1 / (1 + exp(score_j -
    score_i))`. Hidden controls, copied rows and "both bad" votes are left out. Where people and LLM judges both voted,
    the scores are the people's.

    Parameters
    ----------
    votes : path, list of paths or table
        The vote log, in any form that `read_votes` takes. If it needs reading options, such as `columns`, pass the
        result of `read_votes`.
    ties : {"davidson", "half", "drop"}, default "davidson"
        How to treat a tie: fit Davidson's model, which has a parameter for ties; count it as half a win for each side;
        or leave it out.
    intervals : bool, default True
        Whether to work out standard errors and 95% intervals, by a jackknife over annotators and prompts, and with them
        the ranges of ranks. Leaving them out is faster.
    features : list of str, optional
        Features to hold equal, so that an item gains nothing from them. Each is `"length"`, or the X of two numeric
        columns `left_X` and `right_X`.
    grades : bool, default True
        Whether the scores may draw on `strength`, such as "much better". They do so only where it helps to predict who
        wins held-out votes, and the notes say whether it did. If not, only wins and ties count.
    scale : {"log-odds", "elo"}, default "log-odds"
        The unit of the scores, their errors and their intervals. Elo ratings have a mean of 1000, and 400 points are
        odds of ten to one.
    unseat : bool, default False
        Whether to search for few votes without which the leader would lose first place. It takes a second fit.
    without : list of str, optional
        Annotators whose votes to leave out, by id or by pseudonym. `*` is a wildcard. The notes count their votes.
    without_flagged : bool, default False
        Whether to run the `collusion` audit first, and leave out the votes of the accounts that it names.
    judges : list of str, optional
        Annotators to treat as LLM judges, besides those that the log declares or whose ids name a model. `*` is a
        wildcard.
    people : list of str, optional
        Annotators to treat as people, although they would be taken for LLM judges. `*` is a wildcard.
    criterion : str, optional
        The question whose answers to use. It is required if the log asks several, such as helpfulness and safety.
    real_names : bool, default False
        Whether to show e-mail addresses, IP addresses and crowd workers' ids. By default they become pseudonyms such as
        `person-1`.

    Returns
    -------
    pandas.DataFrame
        A row for each item, best first, indexed by item. It has the `score`, its standard error `se`, its interval from
        `low` to `high`, and the number of `votes`. Scores can be compared only within one `component`. `status` says
        why an item has no score, as when it never lost. Each LLM judge's scores are in a column named `score:` and its
        id. Then come the item's `wins`, `ties` and `losses`, and its `best_rank` and `worst_rank` within its component,
        a range that has 95% confidence for that item. An item with too few votes to be placed is `provisional`, and
        follows the other scored items whatever its score.

        `attrs["notes"]` explains what was left out or could not be ranked, `attrs["nu"]` is Davidson's tie parameter,
        and `attrs["coefficients"]` has the effect of each feature, in log-odds. With `unseat`, `attrs["unseating"]` has
        the number of chosen `votes` without which the `leader` gives way to a `successor`. Fewer might do. It is None
        if no such votes are found.

    Raises
    ------
    InputError
        If the log cannot be read or has nothing to rank, a name in `without` is nobody's, or a feature's effect cannot
        be told from the items' scores.

    References
    ----------
    Bradley and Terry (1952), "Rank analysis of incomplete block designs: I. The method of paired comparisons".

    Davidson (1970), "On extending the Bradley-Terry model to accommodate ties in paired comparison experiments".

    Examples
    --------
    An item that wins three votes in four is ahead by log(3), or about 1.1.

    >>> import pandas as pd
    >>> import prefaudit
    >>> votes = pd.DataFrame({"left": "ant", "right": "bee", "winner": ["left", "left", "left", "right"]})
    >>> prefaudit.rank(votes)["score"].round(2).to_dict()
    {'ant': 0.55, 'bee': -0.55}
    >>> prefaudit.rank(votes, scale="elo")["score"].round().to_dict()
    {'ant': 1095.0, 'bee': 905.0}
    """
    require_choice("scale", scale, SCALES)
    features = as_names(features)
    options = read_options(
        features=columns_to_read(features), judges=judges, people=people, criterion=criterion, strict_times=False
    )
    log, key = load_log(votes, options, real_names)
    kept, left_out = without_accounts(log, as_names(without), without_flagged, key)
    board = standings(kept, ties, intervals=intervals, features=features, grades=grades, scale=SCALES[scale])
    asked = {"unseating": board.unseating.to_dict() if board.unseating else None} if unseat else {}
    board = on_scale(board, SCALES[scale])
    coefficients = {name: coefficient.to_dict() for name, coefficient in board.coefficients.items()}
    table = board.with_judges
    notes = left_out + board.notes + with_pseudonyms(_skip_notes(log.provenance), key)
    table.attrs = {"notes": notes, "nu": board.nu, "coefficients": coefficients} | asked
    return table
