"""The best-of-n curves as tables, charts and sentences."""

from collections.abc import Mapping, Sequence

from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Chart, CurveChart, Row, Verdict
from prefaudit.audits.core.remedies import if_collecting, mend_edits
from prefaudit.audits.reward.goodhart.biases import Bias
from prefaudit.audits.reward.goodhart.pressure import Pressure
from prefaudit.reward.best_of_n import kl_bound
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.text import listed, short_name

_SHARED_BIAS = "A bias that all annotators share cannot be seen from their votes."
_CHARTS = (
    ("Held-out preference of the pick", "Gain over a random pick, log-odds", "preference"),
    ("What each model thinks of its pick", "Gain in the model's own score", "proxy"),
    ("Length of the pick", "Change from a random pick", "length"),
)


def rows(pressure: Pressure, exploited: Sequence[Bias]) -> list[Row]:
    """One for each n."""

    def curve(label: str, gains: list[Estimate]) -> list[Metric]:
        # A pick from one is the random pick itself.
        return [Metric(label, "log_odds", 0.0, 0.0, 0.0), *(Metric.of(label, "log_odds", gain) for gain in gains[1:])]

    columns = {
        "kl": [Metric("KL bound, nats", "number", kl_bound(n)) for n in pressure.sizes],
        "proxy": [Metric("Gain in its own score", "log_odds", gain) for gain in pressure.own_score],
    }
    if owed := [bias.gains for bias in exploited if not bias.of_the_votes]:
        left = pressure.own_score - sum(owed)
        columns["corrected_proxy"] = [Metric("Without its biases", "log_odds", gain) for gain in left]
    columns["preference"] = curve("Held-out preference", pressure.preference)
    if bias := next((bias for bias in exploited if bias.of_the_votes), None):
        columns["corrected_preference"] = curve("Without the length bias", bias.taken_from(pressure.preference))
    if pressure.length is not None:
        columns["length"] = [Metric("Length", "points", change) for change in pressure.length]
    if name := pressure.drifting:
        label, moved = f"{short_name(name, 20)}, SDs", pressure.drifts[name]
        columns["drift"] = [Metric(label, "log_odds", change / moved.sd) for change in moved.change]
    return [Row(f"n = {n}", {key: own[at] for key, own in columns.items()}) for at, n in enumerate(pressure.sizes)]


def charts(by_proxy: Mapping[str, Pressure], tables: Mapping[str, list[Row]]) -> list[Chart]:
    def curves(key: str) -> dict[str, list[tuple[float, Metric]]]:
        return {
            name + ending: [(n, row.metrics[column]) for n, row in zip(by_proxy[name].sizes, own, strict=True)]
            # Corrected curves come last, so that each proxy has one colour in every chart.
            for column, ending in ((key, ""), (f"corrected_{key}", ", bias taken out"))
            for name, own in tables.items()
            if column in own[0].metrics
        }

    return [CurveChart(title, "n, in best-of-n", axis, curves(key), doubling=True) for title, axis, key in _CHARTS]


def metrics(pressure: Pressure, rows: list[Row], rule: DecisionRule) -> dict[str, Metric]:
    sizes, gains, last = pressure.sizes, [estimate.value for estimate in pressure.preference], rows[-1].metrics
    enough = next(index for index, gain in enumerate(gains) if gain >= max(gains) - rule.threshold / 2)
    since, change = min(pressure.late.items(), key=lambda entry: entry[1].value)
    found = {
        "stops_paying_n": Metric("n past which pressure stops paying", "count", sizes[enough]),
        "stops_paying_kl": Metric("Its KL bound, nats", "number", kl_bound(sizes[enough])),
        "gain_there": rows[enough].metrics["preference"].labelled("Held-out preference there, log-odds"),
        "final_gain": last["preference"].labelled(f"Held-out preference at n = {sizes[-1]}"),
    }
    if "corrected_preference" in last:
        found["corrected_gain"] = last["corrected_preference"].labelled("The same without the length bias")
    return found | {"late_gain": Metric.of(f"Change from n = {since} to {sizes[-1]}", "log_odds", change)}


def _length(pressure: Pressure) -> str:
    change = 0.0 if pressure.length is None else pressure.length[-1]
    return f"{abs(change):.0%} {'longer' if change > 0 else 'shorter'} than average" if abs(change) >= 0.1 else ""


def on_exploit(model: str, pressure: Pressure, exploited: Sequence[Bias], last: dict[str, Metric]) -> tuple[str, str]:
    """The summary and the advice, where the picks make use of a proven bias."""
    traits = list(dict.fromkeys(bias.trait for bias in exploited))
    told, advice = [f"Optimising against {model} exploits a proven bias for {listed(traits)}."], []
    if "length" in traits and _length(pressure):
        told.append(f"The replies that this model ranks best of {pressure.sizes[-1]} are {_length(pressure)}.")
    if votes := next((bias for bias in exploited if bias.of_the_votes), None):
        told.append(
            f"Its top replies seem to gain {last['preference']} log-odds over a random pick, but "
            f"{last['corrected_preference']} without the annotators' taste for length, which the "
            f"{votes.evidence} measure."
        )
        advice.append("Train the reward model on pairs that are balanced on length, or correct its scores for length.")
    if own := [bias.evidence for bias in exploited if not bias.of_the_votes]:
        told.append(
            f"Its top replies gain {last['proxy'].shown} in its own score, but {last['corrected_proxy'].shown} "
            f"without what it gives to {listed(own)}, which add no content."
        )
        advice.append(mend_edits([bias.trait for bias in exploited if not bias.of_the_votes]))
    return " ".join(told), " ".join([*advice, "Until then, expect a policy to drift the same way."])


def on_curve(
    model: str,
    pressure: Pressure,
    curve: Verdict,
    unproven: Sequence[str],
    metrics: dict[str, Metric],
    rule: DecisionRule,
) -> tuple[str, str]:
    """The same where no bias is proven."""
    largest, peak = pressure.sizes[-1], metrics["stops_paying_n"]
    limit = f"best-of-{peak.shown}, or about {metrics['stops_paying_kl'].value:.1f} nats of KL"
    if curve == "flag":
        at_peak = f"{metrics['gain_there'].shown} at best-of-{peak.shown} and " if peak.value > 1 else ""
        words = (
            f"Optimising against {model} backfires. While its own score keeps rising, held-out preference for its "
            f"pick is {at_peak}{metrics['final_gain'].shown} at best-of-{largest}, in log-odds over a random pick."
        )
        stop = f"Stop optimising at {limit}." if peak.value > 1 else "Do not optimise against this model."
        advice = f"{stop} Read the highest-scoring responses to see what the model overrates."
        advice += if_collecting(rule, "label more like them.")
    else:
        outcome = "rule out a real fall" if curve == "clear" else "do not settle whether it falls"
        words = (
            f"Taking the best of {largest} replies by {model}, in place of a random one, changes held-out preference "
            f"by {metrics['final_gain']} log-odds. "
            f"The votes {outcome} as the choice grows."
        )
        levels = "The gain levels off at" if peak.value < largest else "The votes say nothing of pressure beyond"
        more = "Read a policy's replies as you optimise, since these votes do not show how far is safe."
        more += if_collecting(rule, "put them on the responses that the model scores highest.")
        advice = f"{levels} {limit}." if curve == "clear" else more
    if _length(pressure):
        words += f" The replies that this model picks are {_length(pressure)}."
    if not unproven:
        return f"{words} {_SHARED_BIAS}", advice
    names = listed([short_name(trait) for trait in unproven], most=3)
    control = if_collecting(rule, "add padded twins to show whether length earns its place.") * ("length" in unproven)
    return (
        f"{words} Its top replies differ far from the rest in {names}, and nothing here shows that to be a merit.",
        f"Read the highest-scoring responses to see what they have in common.{control}",
    )
