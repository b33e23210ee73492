"""The money. It is counted in whole billionths, so that rounding can never pass the budget."""

from dataclasses import dataclass

from prefaudit.simulator.schema import Group, Scenario

_PARTS = 10**9


@dataclass
class _Account:
    limit: int
    going_rate: float
    spent: int = 0
    votes: int = 0


class Ledger:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._budget = scenario, round(scenario.protocol.budget * _PARTS)
        self._open = {
            group.name: _Account(round(group.budget_share * self._budget), self._cost(group, group.seconds))
            for group in scenario.staffed_groups
        }
        self._spent = 0
        self.votes = 0

    @property
    def spent(self) -> float:
        return min(self._spent / _PARTS, self._scenario.protocol.budget)

    @property
    def is_closed(self) -> bool:
        return not self._open

    def pays(self, group: Group) -> bool:
        return group.name in self._open

    def affordable_votes(self) -> float:
        """At the dearest going rate, so that a cheap judge starts no more pairs than people can be paid to finish."""
        rates = [account.going_rate for account in self._open.values()]
        return (self._budget - self._spent) / max(rates) if rates else 0.0

    def pay(self, group: Group, seconds: float) -> bool:
        """A vote that cannot be paid for closes the group's account."""
        account, cost = self._open[group.name], self._cost(group, seconds)
        if self._spent + cost > self._budget:
            self._open.clear()
        elif account.spent + cost > account.limit:
            del self._open[group.name]
        else:
            self._spent, self.votes = self._spent + cost, self.votes + 1
            account.spent, account.votes = account.spent + cost, account.votes + 1
            account.going_rate = account.spent / account.votes
        return self.pays(group)

    def _cost(self, group: Group, seconds: float) -> int:
        return max(1, round(self._scenario.price(group, seconds) * _PARTS))
