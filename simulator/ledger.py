"""The money. It is counted in whole billionths, so that rounding can never pass the budget."""

from dataclasses import dataclass

from prefaudit.simulator.schema import Group, Scenario

PARTS = 10**9


@dataclass(eq=False, slots=True)
class GroupAccount:
    """What one group of annotators may earn and has earned, in billionths of the currency."""

    limit: int
    going_rate: float
    per_vote: int
    per_second: float
    """Used where nothing is paid by the vote."""
    is_open: bool = True
    spent: int = 0
    votes: int = 0


class Ledger:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._budget, self._spent = scenario, round(scenario.protocol.budget * PARTS), 0
        self.accounts = {group.name: self._account(group) for group in scenario.staffed_groups}
        self._open = list(self.accounts.values())

    def _account(self, group: Group) -> GroupAccount:
        typical = max(1, round(self._scenario.task_price(group) * PARTS))
        per_vote = typical if self._scenario.price(group, 0) else 0
        limit = round(group.budget_share * self._budget)
        return GroupAccount(limit, typical, per_vote, self._scenario.price(group, 1) * PARTS)

    @property
    def spent(self) -> float:
        return min(self._spent / PARTS, self._scenario.protocol.budget)

    @property
    def votes(self) -> int:
        return sum(account.votes for account in self.accounts.values())

    @property
    def is_closed(self) -> bool:
        return not self._open

    def affordable_votes(self) -> float:
        """At the dearest going rate, so that a cheap judge starts no more pairs than people can be paid to finish."""
        dearest = 0.0
        for account in self._open:
            if account.going_rate > dearest:
                dearest = account.going_rate
        return dearest and (self._budget - self._spent) / dearest

    def pay(self, account: GroupAccount, seconds: float, is_vote: bool = True) -> bool:
        """Work that cannot be paid for closes the group's account. A skip is paid only by the hour."""
        if account.per_vote and not is_vote:
            return account.is_open
        cost = account.per_vote or max(1, round(account.per_second * seconds))
        if self._spent + cost > self._budget:
            self._close(list(self._open))
        elif account.spent + cost > account.limit:
            self._close([account])
        else:
            self._spent += cost
            account.spent += cost
            if is_vote:
                account.votes += 1
                account.going_rate = account.per_vote or account.spent / account.votes
        return account.is_open

    def _close(self, accounts: list[GroupAccount]) -> None:
        for account in accounts:
            account.is_open = False
            self._open.remove(account)
