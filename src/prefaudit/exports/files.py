"""An export as files: the pairs, the list of what was left out, and a summary of both."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.exports.pair_files import parquet_schema, write_json_lines, write_parquet
from prefaudit.exports.training_set import RULED_A_TIE, SPLIT, TIED, TrainingSet
from prefaudit.numerals import percent
from prefaudit.output_record import Content, OutputRecord, digest_of_file
from prefaudit.outputs import write_files
from prefaudit.readers.columns.names import PASSAGES, plain
from prefaudit.readers.io.folders import KEY_FILE, REMOVED_SUFFIX, name_of_test_pairs
from prefaudit.readers.trace import Trace
from prefaudit.report.saving import csv_bytes, key_file
from prefaudit.simulator.campaign import gc_paused
from prefaudit.text import counted, excerpt, listed, map_option, short_name, short_names
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.overview import Overview
from prefaudit.votes.pseudonyms import hide_addresses, with_pseudonyms

SCHEMA_VERSION = 1
_SUFFIXES = (".jsonl", ".parquet")
_ABOUT_A_VOTE = ("annotator", "winner", "left", "right", "prompt")


def export_files(path: Path) -> tuple[str, str, str, str]:
    """The names of the pairs, the removed rows, the key and the test pairs."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--out names the file to write, and must end in .jsonl or .parquet; '{path}' does not.")
    return path.name, path.name + REMOVED_SUFFIX, f"{path.name}.{KEY_FILE}", name_of_test_pairs(path.name)


@dataclass(frozen=True, eq=False, repr=False)
class Export:
    """Training pairs and the rows left out of them, as `prefaudit.export` returns them.

    Attributes
    ----------
    pairs : pandas.DataFrame
        The `prompt`, `chosen` and `rejected` of each pair. `soft_label` is the chosen side's share of the votes, and
        `votes`, `votes_for`, `votes_against` and `ties` are the tally. Your own columns follow.
    test_pairs : pandas.DataFrame
        The pairs that `test_share` set aside, with the same columns. They are not among `pairs`.
    removed : pandas.DataFrame
        Every row that was left out, with its `file`, its `number` there and the `reason`.
    key : dict
        The real id behind each pseudonym. Do not share it.
    """

    result: TrainingSet
    trace: Trace = field(default_factory=Trace)
    inputs: list[Path] = field(default_factory=list)
    key: Mapping[str, str] = field(default_factory=dict)
    file_names: Mapping[str, str] = field(default_factory=dict)
    """What to show for the files whose names hold an address."""

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return self.result.pairs.frame(~self.result.in_test)

    @cached_property
    def test_pairs(self) -> pd.DataFrame:
        return self.result.pairs.frame(self.result.in_test)

    @cached_property
    def removed(self) -> pd.DataFrame:
        """The rows that gave no vote, then the votes that were left out."""
        log, reasons = self.result.pairs.log, self.result.reasons
        gone = reasons.index[reasons != ""]
        about = log.table.reindex(index=gone, columns=_ABOUT_A_VOTE).astype(TEXT)
        votes = about.assign(reason=reasons[gone], vote=gone + 1, votes=log.weight[gone]).join(self.trace.kept())
        votes["prompt"] = votes["prompt"].map(excerpt, na_action="ignore")
        columns = ["file", "unit", "number", "reason", "vote", "votes", *_ABOUT_A_VOTE]
        table = pd.concat([self.trace.skipped(), votes], ignore_index=True).reindex(columns=columns)
        table["file"] = table["file"].map(lambda file: self.file_names.get(file, file), na_action="ignore")
        return table.astype(dict.fromkeys(("number", "vote", "votes"), "Int64"))

    def summary(self) -> list[str]:
        result, tallies, pairs = self.result, self.result.tallies, self.result.pairs
        overview = with_pseudonyms(Overview.of(pairs.log), self.key)
        by_reason = pd.Series(pairs.log.weight).groupby(result.reasons, sort=False).sum()
        used, left_out = by_reason.pop(""), by_reason.sort_values(ascending=False)
        made = f"{counted(len(tallies), f'{pairs.layout} pair')} from {counted(used, 'vote')}"
        made += f", in {counted(len(pairs), 'row')}." if len(pairs) > len(tallies) else "."
        ruled = tallies.get("ruled", pd.Series(False, tallies.index))
        if ruled.any():
            made += f" A ruling decided {counted(ruled.sum(), 'pair')}."
        if "margin" in pairs.others:
            source = "mean graded strength" if result.margin_is_strength else "log-odds of the votes"
            made += f" The margin is the {source}."
        lines = [f"{overview.describe()} {overview.account_for_rows()}", made]
        if tested := tallies["in_test"].sum():
            lines.append(
                f"Split by prompt: {counted(len(tallies) - tested, 'pair')} to train on and {tested:,} "
                f"({percent(tested / len(tallies))}) to test on."
                + (" Only the training pairs were then thinned to balance them." if result.balanced else "")
            )
        if result.tests:
            names = listed([short_name(each.name) for each in result.tests], joiner="or")
            notes = [f"{short_name(each.name)}: {each.note}" for each in result.tests if each.note]
            lines.append(
                " ".join([f"Shared with {names}, and so left out: {counted(result.shared_pairs, 'pair')}.", *notes])
            )
        lines += [each.describe() for each in result.balanced]
        minority, ties = tallies.loc[(tallies["soft_label"] > 0.5) & ~ruled, ["votes_against", "ties"]].sum()
        if minority or ties:
            lines.append(f"The soft labels include {counted(minority, 'minority vote')} and {counted(ties, 'tie')}.")
        if minority and "margin" not in pairs.others and (pairs.others["soft_label"] >= 0.5).all():
            lines[-1] += " TRL reads no soft label; --per-vote gives it the minority votes as rows."
        if result.carried:
            lines.append(f"Your columns kept: {listed(short_names(map(hide_addresses, result.carried), 40), 12)}.")
        if passages := [name for name in result.carried if plain(name) in PASSAGES]:
            lines[-1] += (
                f" If the responses rest on a passage, {map_option('input', passages[0])} puts it in the prompt."
            )
        lines.append(f"Left out: {counted(left_out.sum(), 'vote')}.")
        lines += [f"  {votes:>9,.0f}  {reason}" for reason, votes in left_out.items()]
        if {RULED_A_TIE, TIED, SPLIT} & {*left_out.index}:
            lines.append("--keep-ties writes even pairs too, both ways round.")
        return lines

    def save(self, path: str | PathLike[str], *, force: bool = False) -> Path:
        """Write the pairs, and beside them any test pairs, the list of removed rows and the key to any pseudonyms.

        Parameters
        ----------
        path : path
            The file for the pairs. Its name ends in `.jsonl` or `.parquet`. The test pairs of `pairs.jsonl` go to
            `pairs.test.jsonl`.
        force : bool, default False
            Whether to replace files that prefaudit did not write, or that were edited since. An input is never
            replaced.

        Returns
        -------
        pathlib.Path
            The list of removed rows.

        Raises
        ------
        InputError
            If a file cannot be written or may not be replaced, or the format cannot hold one of the columns.
        """
        path = Path(path)
        pairs, removed, key, test = export_files(path)
        contents = dict(zip((pairs, test), self._pairs_as(path.suffix.lower()), strict=False))
        contents |= {removed: csv_bytes(self.removed, SCHEMA_VERSION)} | ({key: key_file(self.key)} if self.key else {})
        stale = [test] if test not in contents and self._is_from_an_earlier_split(path.with_name(test)) else []
        with gc_paused():  # a batch makes many lists, and frees them itself
            write_files(path.parent, contents, self.inputs, [key, *stale], force)
        return path.with_name(removed)

    def _pairs_as(self, suffix: str) -> list[Content]:
        """Those to train on, then any to test on."""
        pairs, in_test = self.result.pairs, self.result.in_test
        if pairs.log.provenance.simulated:
            pairs = replace(pairs, others=pairs.others.assign(simulated=True))
        parts = [~in_test, in_test] if in_test.any() else [~in_test]
        if suffix == ".parquet":
            schema = parquet_schema(pairs)
            return [partial(write_parquet, pairs, schema, rows) for rows in parts]
        return [partial(write_json_lines, pairs, rows) for rows in parts]

    def _is_from_an_earlier_split(self, test: Path) -> bool:
        """Its pairs are now among those to train on. A file that is edited, read or an export of its own stays."""
        with suppress(OSError):
            recorded = OutputRecord.of(test.parent).files
            is_ours = test.name in recorded and digest_of_file(test) in recorded[test.name]
            return is_ours and test.name + REMOVED_SUFFIX not in recorded and not any(map(test.samefile, self.inputs))
        return False

    def __repr__(self) -> str:
        return f"<prefaudit export: {self.summary()[1]}>"
