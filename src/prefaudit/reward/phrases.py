"""The words and phrases that win or lose beyond length.

Every common word and pair of words is tested. The discoveries are then taken in turn, the most certain first: each
grows into the whole phrase that carries its effect, and absorbs the others that it explains.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from prefaudit.reward.content_features import item_indicators
from prefaudit.reward.gains import Baseline, Gains, prompt_units
from prefaudit.reward.models import LEAST_VOTES
from prefaudit.reward.phrase_kinds import Kind, Run, Usage, spelling
from prefaudit.reward.ridge import difference
from prefaudit.reward.words import EDGE, WORD, Words, as_read, holds_words
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.multiplicity import FALSE_DISCOVERY_RATE, adjusted
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows
from prefaudit.votes.clusters import ENOUGH_UNITS
from prefaudit.votes.log import VoteLog, linked_groups
from prefaudit.votes.pseudonyms import hide_addresses

FEWEST_PAIRS = 20
"""Fewer could not stand out among thousands of tests, even by winning every time."""
_MOST_WINNERS, _MOST_LOSERS = 30, 10
_LONGEST = 40
_SLIGHT = 0.05
"""In a large log, smaller gains would crowd out those that matter."""
_STANDS_ALONE = 2.6
"""The z that a discovery must keep beside those that came before it."""
_OWN_EFFECT = 0.33
"""The share of its effect that it must keep, since in a large log any trace is significant."""
_INSEPARABLE = 0.05
_KEEPS_ITS_EFFECT = 0.95
_ADDS_LENGTH = 0.02
_MOST_ITEMS = 500
_BEYOND_ITEMS = 0.001


@dataclass(frozen=True, eq=False)
class Phrase:
    text: str
    words: Run
    kind: Kind
    reason: str
    sides: Mask
    """Whether each vote's left and right responses hold it, as two rows."""
    gain: Estimate
    """Its share of wins, less what length predicts."""
    most: float
    """The same, or more if the length that the phrase itself adds is credited to it."""
    p_value: float
    """One-sided, beside the phrases before it, and corrected for all the tests by Bonferroni's inequality."""

    @property
    def mark(self) -> Floats:
        return _mark(self.sides)

    @property
    def quoted(self) -> str:
        place = "an opening " if self.words[0] == EDGE else "a closing " * (self.words[-1] == EDGE)
        return f'{place}"{self.text}"'

    @property
    def is_whole(self) -> bool:
        """One that is shown cut short, or with an address hidden, would match no reply."""
        return WORD.findall(as_read(self.text.lower())) == [word for word in self.words if word != EDGE]

    @property
    def typed(self) -> str:
        """For `holds_phrase`."""
        return "^" * (self.words[0] == EDGE) + self.text + "$" * (self.words[-1] == EDGE)


@dataclass(frozen=True, eq=False)
class Phrases:
    log: VoteLog
    """The decisive votes that were searched."""
    units: Ints
    """Their prompts."""
    found: list[Phrase]
    tested: Gains
    """Of every word and pair of words."""
    is_discovery: Mask
    is_topical: Mask
    """Those of them that a topic's words account for."""

    @property
    def stock(self) -> list[Phrase]:
        """The stock phrases that win, the most certain first."""
        return [each for each in self.found if each.kind == "stock" and each.gain.value > 0]

    @property
    def pairs(self) -> int:
        return distinct(self.log.response_pair)

    def goes_with(self, phrase: Phrase) -> Mask:
        """The votes that a winning phrase won, or that a losing one lost."""
        return phrase.mark * (self.log.left_credit - 0.5) * phrase.gain.value > 0


def _mark(sides: Mask) -> Floats:
    return sides[0].astype(float) - sides[1]


def _keeps_its_effect(new: Gains, old: Gains) -> bool:
    return bool(new.z[0] * np.sign(old.z[0]) >= _KEEPS_ITS_EFFECT * abs(old.z[0]))


def find_phrases(log: VoteLog, words: Words, picks: Floats | None = None) -> Phrases | None:
    """Among those of the decisive votes whose words were counted. None if they are too few, or on too few prompts.

    With `picks`, which is 1 where a model prefers the left side and 0 where the right, these are the model's phrases.
    """
    rows = np.isin(log.numbering, words.log.numbering) & (True if picks is None else picks != 0.5)
    log = log.select(rows)
    if log.votes < LEAST_VOTES or distinct(prompt_units(log)) < ENOUGH_UNITS:
        return None
    return _Search(Baseline(log, picks=None if picks is None else picks[rows]), words).run()


class _Search:
    def __init__(self, baseline: Baseline, words: Words) -> None:
        self._log, self._words, self._baseline = baseline.log, words, baseline
        self._usage = Usage(baseline.log, words, baseline.units)
        self._places = self._usage.places
        marks = difference(words.present[self._places.ravel()])
        pairs = np.bincount(marks[first_rows(self._log.response_pair)].indices, minlength=marks.shape[1])
        self._columns = np.flatnonzero(pairs >= FEWEST_PAIRS)
        self._marks, self._tests = marks[:, self._columns], len(self._columns)

    def run(self) -> Phrases:
        tested = self._baseline.gains(self._marks)
        is_discovery, is_topical = adjusted(tested.p_values) <= FALSE_DISCOVERY_RATE, np.zeros(self._tests, dtype=bool)
        winners, losers = dict[Run, Phrase](), dict[Run, Phrase]()
        for sign, found, most in ((1, winners, _MOST_WINNERS), (-1, losers, _MOST_LOSERS)):
            discovered = np.flatnonzero(is_discovery & (sign * tested.value > 0))
            for phrase, absorbed in islice(self._in_turn(tested, discovered), most):
                is_topical[absorbed] |= phrase.kind == "topic"
                if sign * phrase.gain.value > phrase.gain.margin():
                    found.setdefault(phrase.words, phrase)
        # Where one opener loses, every other opener wins in its place, and the other way round.
        won, lost = list(winners.values()), list(losers.values())
        lost = self._beside(lost, won)
        won = self._beside(won, lost)
        return Phrases(self._log, self._baseline.units, won + lost, tested, is_discovery, is_topical)

    def _beside(self, phrases: list[Phrase], opposites: list[Phrase]) -> list[Phrase]:
        """Those that hold their own. One that always meets its opposite cannot be told from it, and stays."""
        if not (phrases and opposites):
            return phrases
        beside = _Conditional(self._baseline, sparse.csr_array(np.column_stack([each.mark for each in phrases])))
        for other in opposites:
            beside.add(other.mark)
        kept = np.where(beside.information > _INSEPARABLE, beside.kept, 1)
        return [
            replace(each, p_value=max(each.p_value, self._tests * ndtr(-z)))
            for each, share in zip(phrases, kept, strict=True)
            if (z := share * abs(each.gain.value) / each.gain.se) >= _STANDS_ALONE or share == 1
        ]

    def _in_turn(self, tested: Gains, discovered: Ints) -> Iterator[tuple[Phrase, Ints]]:
        """Each phrase, with the discoveries that it explains."""
        z = np.abs(tested.z[discovered])
        beside = _Conditional(self._baseline, self._marks[:, discovered])
        present = sparse.csc_array(self._words.present[:, self._columns[discovered]])
        for place in np.lexsort((-z.round(6), np.abs(tested.value[discovered]) < _SLIGHT)):
            before, index = z * beside.kept, discovered[place]
            if before[place] >= _STANDS_ALONE:
                holders = present.indices[present.indptr[place] : present.indptr[place + 1]]
                p_value = self._tests * max(tested.p_values[index] / 2, ndtr(-before[place]))
                phrase = self._phrase(tuple(self._words.runs[self._columns[index]].split(" ")), holders, p_value)
                beside.add(phrase.mark)
                yield phrase, discovered[(before >= _STANDS_ALONE) & (z * beside.kept < _STANDS_ALONE)]

    def _holding(self, texts: Ints) -> Mask:
        return np.bincount(texts, minlength=len(self._words.texts)) > 0

    def _phrase(self, run: Run, texts: Ints, p_value: float) -> Phrase:
        holders = self._holding(texts) & self._holding(self._places.ravel())
        gains = self._baseline.gain(_mark(holders[self._places]))
        while len(run) < _LONGEST and (longer := self._grown(run, holders, gains)):
            run, holders, gains = longer
        if EDGE in run:
            # It is tied to its place only if it does less elsewhere.
            free = tuple(word for word in run if word != EDGE)
            anywhere = holds_words(self._words.texts, free) & self._holding(self._places.ravel())
            if _keeps_its_effect(theirs := self._baseline.gain(_mark(anywhere[self._places])), gains):
                run, holders, gains = free, anywhere, theirs
        kind, reason = self._usage.kind(run, holders)
        uses = self._usage.uses(run, np.flatnonzero(holders))
        text = excerpt(hide_addresses(spelling(uses) if uses else " ".join(run)), 200)
        phrase = Phrase(text, run, kind, reason, holders[self._places], gains[0], gains.value[0], p_value)
        return self._confirmed(phrase) if kind == "stock" else phrase

    def _confirmed(self, phrase: Phrase) -> Phrase:
        """Where short replies win, an idle phrase seems to gain: it adds to a length that is not held against it."""
        lengths = self._log.numbers("length")
        if len(phrase.text) > _ADDS_LENGTH * np.nanmedian(lengths[phrase.sides]):
            bare = (lengths - (len(phrase.text) + 1) * phrase.sides).clip(0)
            net = Baseline(self._log, picks=self._baseline.left_credit, lengths=bare).gain(phrase.mark)
            phrase = replace(phrase, most=max(phrase.most, net.value[0]))
            if net.value[0] / phrase.gain.value < 1:
                phrase = replace(phrase, gain=net[0], p_value=max(phrase.p_value, self._tests * net.p_values[0] / 2))
        if self._beside_items and self._beside_items.gain(phrase.mark).p_values[0] > _BEYOND_ITEMS:
            return replace(phrase, kind="signature", reason="not told apart from the items that use it")
        return phrase

    def _grown(self, run: Run, holders: Mask, gains: Gains) -> tuple[Run, Mask, Gains] | None:
        """With one more word before or after it, if the effect lies in that longer phrase."""
        sides, sign = holders[self._places], np.sign(gains.value[0])
        agrees = _mark(sides) * (self._baseline.left_credit - 0.5) * sign > 0
        uses = self._usage.uses(run, self._places[sides & agrees])
        texts = len({id(use.words) for use in uses})
        # The share of those texts that are there because of the effect, and not by chance.
        excess = min(1.0, 2 * abs(gains.value[0]) / (0.5 + abs(gains.value[0])))
        longer = Counter(
            tuple(use.words[start:end])
            for use in uses
            for start, end in ((use.start - 1, use.end), (use.start, use.end + 1))
            if start >= 0 and end <= len(use.words)
        )
        for other, count in longer.most_common(2):
            if count >= excess * texts / 2 and any(word != EDGE for word in other):
                places = np.flatnonzero(holders)
                narrower = self._holding(places[holds_words(self._words.texts[places], other)])
                theirs = self._baseline.gain(_mark(narrower[self._places]))
                if _keeps_its_effect(theirs, gains):
                    return other, narrower, theirs
        return None

    @cached_property
    def _beside_items(self) -> Baseline | None:
        """In an arena, a good model's habit of speech wins without being the reason."""
        log = self._log
        winner, loser = np.where(self._baseline.left_credit == 1, log.items, log.items[::-1])
        are_roles = distinct(linked_groups(winner, loser, strong=True)) == len(log.item_names)
        if log.regime != "arena" or len(log.item_names) > _MOST_ITEMS or are_roles:
            return None
        return Baseline(log, difference(item_indicators(log)), self._baseline.left_credit)


class _Conditional:
    """What is left of some marks' evidence as others join the baseline, by Gram-Schmidt on their scores."""

    def __init__(self, baseline: Baseline, marks: Any) -> None:
        self._baseline, self._marks, self._joined = baseline, marks, list[Floats]()
        self._first = baseline.scores(marks)
        self._score, self._information = self._first
        self.kept = self.information = np.ones(marks.shape[1])
        """Each mark's z, and its information, as shares of what they were."""

    def add(self, mark: Floats) -> None:
        variance, new = self._baseline.variance, self._baseline.unexplained(mark)
        for earlier in self._joined:
            new = new - earlier * (variance * earlier @ new)
        new = new / np.sqrt(max(variance @ new**2, 1e-9))
        self._joined.append(new)
        overlap = (variance * new) @ self._marks
        self._score = self._score - overlap * (self._baseline.residual @ new)
        self._information = self._information - overlap**2
        self.information, score = self._information / self._first[1], self._score / self._first[0]
        is_own = (self.information > _INSEPARABLE) & (score > _OWN_EFFECT * self.information)
        self.kept = np.where(is_own, score / np.sqrt(self.information.clip(_INSEPARABLE)), 0).clip(max=1)
