"""From pairs and a protocol to a task sheet."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from prefaudit.api.arguments import Paths, changes, scenario_files
from prefaudit.api.errors import file_errors
from prefaudit.api.reading import load_pairs, read_options
from prefaudit.progress import Progress, silent
from prefaudit.simulator.scenario_file import Source, open_scenario

if TYPE_CHECKING:
    from prefaudit.designs.files import Design


@file_errors()
def design(
    pairs: str | PathLike[str] | Any,
    scenario: Source,
    *,
    gold: str | PathLike[str] | Any = None,
    twins: str | PathLike[str] | Any = None,
    guidelines: Paths = (),
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> "Design":
    """Make the task sheet that carries out a scenario's protocol on your own pairs.

    The work is shared among seats, each of which one annotator takes. Sides are drawn at random, and gold pairs, twins
    and repeats are hidden among the ordinary tasks. The same inputs and seed give the same sheet.

    Parameters
    ----------
    pairs : path or table
        The pairs to label, with a prompt and two responses in each row. Columns are recognised as in a vote log.
    scenario : str, path, dict or Scenario
        The protocol, the panel and the task form: the name of a bundled scenario, a YAML file, a dictionary, or the
        `scenario` of a plan.
    gold : path or table, optional
        Pairs whose right answer is known, with that side in a `gold` or winner column. They are needed if the protocol
        uses gold and `pairs` has no `gold` column.
    twins : path or table, optional
        Pairs of a response and a longer copy that adds nothing, which measure length bias. If the protocol uses twins,
        and neither this nor a `padded` column gives any, they are made from the replies in `pairs`.
    guidelines : list of str or paths, optional
        Guidelines to set against each other. Each is a guideline's YAML file, prose in a `.md` or `.txt` file, or just
        a name. People are split among them evenly and at random. Prose is shown to annotators, in place of the
        scenario's advice on priority, length and ties.
    seed : int, optional
        The random seed, in place of the scenario's own.
    overrides : dict, optional
        Values to change in the scenario, by dotted key, as in `{"protocol.budget": 900}`.
    columns : dict, optional
        The column that plays each role, where its name is not recognised, as in `{"left_text": "draft"}`.
    labels : dict, optional
        The side that each value of a gold answer means, as in `{"1": "left", "2": "right"}`.
    encoding : str, optional
        The encoding of the text files, such as `"cp1251"`. By default it is detected.
    progress : callable, optional
        A function that is called with a short description of each step as it starts. `print` will do.

    Returns
    -------
    Design
        The `tasks` and `seats`, with their `cost`. Nothing is written until you call its `save`.

    Raises
    ------
    InputError
        If an input cannot be read, the protocol needs gold that was not given or twins that cannot be made, a
        guideline asks for what the form lacks, or there are too few seats or too little money for one pair.

    Examples
    --------
    Ten pairs with two votes each make twenty tasks.

    >>> import pandas as pd
    >>> import prefaudit
    >>> pairs = pd.DataFrame(
    ...     {"prompt": f"What is twice {n}?", "response_a": f"It is {2 * n}.", "response_b": f"About {n}."}
    ...     for n in range(10)
    ... )
    >>> protocol = {"budget": 50, "pay_per_vote": 0.5, "votes_per_pair": 2, "gold": 0, "twins": 0, "repeats": 0}
    >>> designed = prefaudit.design(pairs, {"version": 2, "annotators": [{"size": 2}], "protocol": protocol})
    >>> list(designed.tasks.columns)
    ['task_id', 'seat', 'prompt', 'response_a', 'response_b']
    >>> len(designed.tasks), designed.cost
    (20, 10.0)
    """
    from prefaudit.designs.arms import arms_of
    from prefaudit.designs.files import Design
    from prefaudit.designs.sheet import make_sheet
    from prefaudit.simulator.campaign import gc_paused

    settings = open_scenario(scenario, changes(overrides, seed))
    guidelines = [guidelines] if isinstance(guidelines, str | PathLike) else guidelines
    arms = arms_of(settings, guidelines)
    with gc_paused():
        progress("Reading the pairs")
        pool = load_pairs(pairs, gold, twins, read_options(columns=columns, labels=labels, encoding=encoding))
        progress("Assigning the tasks")
        sheet = make_sheet(pool, settings, arms)
    return Design(sheet, scenario_files([pairs, gold, twins, scenario, *guidelines], overrides))
