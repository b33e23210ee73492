import numpy as np
import pandas as pd
import pytest
from planted import arena, cast, finding, mirrored, named, recovers, rlhf

import prefaudit
from prefaudit.audits.annotators.judges.kinship import family, kin

ITEMS = np.array(["ant", "bee", "cat", "dog", "eel"])
SELF = "gpt-4 under gpt-4"


class World:
    """Five items from worst to best, of which one is gpt-4. Each pair has its own prompt."""

    def __init__(self, own=2, pairs=3000):
        self.rng = rng = np.random.default_rng(0)
        left = rng.integers(5, size=pairs)
        right = (left + rng.integers(1, 5, pairs)) % 5
        names = np.where(np.arange(5) == own, "gpt-4", ITEMS)
        self.pairs = pd.DataFrame({"prompt": range(pairs), "left": names[left], "right": names[right]})
        self.gap = 0.6 * (left - right) + rng.normal(size=pairs)
        self.own = 1.0 * (left == own) - (right == own)

    def judge(self, name="gpt-4", sharpness=1.0, pull=0.0):
        return self.pairs.assign(annotator=name, winner=cast(self.rng, sharpness * self.gap + pull))

    def people(self, seats=2):
        who = self.rng.integers(20, size=(seats, len(self.pairs))).astype(str)
        return pd.concat([self.judge(np.char.add(f"w{seat}-", who[seat])) for seat in range(seats)])


def audited(*votes):
    return finding("judges", pd.concat(votes, ignore_index=True))


def test_self_preference_is_flagged_at_its_size_and_for_nobody_else():
    world = World()
    people, judge = world.people(), world.judge(pull=1.2 * world.own)
    found = audited(people, judge, world.judge("claude-3"))
    assert (named(found, "items"), named(found, "judges")) == ({SELF}, {"gpt-4"})
    assert found.summary.startswith("Self-preference: gpt-4 gives itself")
    lift = np.subtract(*(1 / (1 + np.exp(-world.own * world.gap - pull)) for pull in (1.2, 0)))[world.own != 0].mean()
    assert recovers(found.metrics["unexplained"], lift, at_worst=0.09)


@pytest.mark.slow
def test_a_buried_item_is_named_and_its_opponents_are_not():
    world = World()
    found = audited(world.people(), world.judge("claude-3", pull=-2.5 * world.own))
    assert named(found, "items") == {"gpt-4 under claude-3"}
    assert found.summary.startswith("Underrated")


@pytest.mark.slow
def test_only_what_is_measured_is_cleared():
    world = World(pairs=15_000)
    people, judge = world.people(), world.judge(sharpness=1.2)
    assert audited(people, judge).verdict == "clear"
    assert audited(people[:15_000], judge).verdict == "inconclusive"
    assert audited(people, judge, world.judge("claude-3")[:40]).verdict == "inconclusive"
    assert audited(people, judge, judge[:500].assign(left="new")).verdict == "inconclusive"
    assert audited(judge, world.judge("claude-3"), world.judge("gemini-pro")).verdict == "inconclusive"


@pytest.mark.parametrize(("own", "sharpness"), [(4, 6.0), (0, 0.3)])
def test_being_more_or_less_decisive_is_no_self_preference(own, sharpness):
    world = World(own)
    found = audited(world.people(), world.judge(sharpness=sharpness))
    assert not named(found, "items")
    assert found.metrics["gap"].low > 0.03


def test_people_who_guess_get_no_judge_accused_or_cleared():
    world = World(own=4, pairs=1500)
    judge, world.gap = world.judge(sharpness=3), 0 * world.gap
    found = audited(world.people(), judge)
    assert found.verdict == "inconclusive"
    assert found.metrics["gap"].value > 0.2


def test_a_lean_in_one_fixed_order_is_no_self_preference():
    world = World()
    judge = world.judge(pull=1.5 * np.where(world.own, world.own, 1))
    found = audited(world.people(), judge[world.own >= 0], mirrored(judge[world.own < 0]))
    assert not named(found, "items")
    assert found.verdict != "clear"
    assert found.metrics["gap"].value > 0.15


def test_a_taste_for_length_is_no_self_preference():
    world = World()
    sides = world.pairs[["left", "right"]].to_numpy().T
    size = world.rng.normal(6, 0.5, sides.shape) + 0.8 * (sides == "gpt-4")
    world.pairs["left_length"], world.pairs["right_length"] = np.exp(size).round()
    found = audited(world.people(), world.judge(sharpness=2, pull=2 * (size[0] - size[1])))
    assert (found.verdict, named(found, "items")) == ("inconclusive", set())
    assert "taste for length" in found.summary


def test_pairs_that_only_the_judge_saw_count_for_nothing():
    world = World(pairs=600)
    people, judge = world.people(), world.judge()
    easy = world.judge(pull=9 * world.own).assign(prompt=np.arange(600) + 600)
    assert audited(people, judge, easy).metrics == audited(people, judge).metrics


@pytest.mark.slow
def test_among_judges_only_the_one_with_a_grudge_is_named():
    world = World()
    biased, fair = world.judge("claude-3", pull=-3 * world.own), world.judge()
    assert named(audited(biased, fair, world.judge("gemini-pro")), "judges") == {"claude-3"}
    two = audited(biased, fair, world.judge("gpt-4o"), world.judge("claude-3_run2", pull=-3 * world.own))
    assert two.verdict == "inconclusive"
    assert "nothing says which" in two.summary


@pytest.mark.slow
def test_people_overrule_the_other_judges_only_with_evidence():
    world = World()
    judges = [world.judge(), *(world.judge(name, pull=-1.5 * world.own) for name in ("claude-3", "gemini-pro"))]
    people = world.people()
    assert SELF in named(audited(*judges, people[:5]), "items")
    assert named(audited(*judges, people), "judges") == {"claude-3", "gemini-pro"}


@pytest.mark.slow
@pytest.mark.parametrize("column", ["subset", "guideline"])
def test_biases_that_cancel_over_the_log_are_flagged_in_their_parts(column):
    world = World()
    is_first = np.arange(3000) < 1500
    judge = world.judge(pull=np.where(is_first, 1.5, -1.5) * world.own)
    found = audited(world.people(), judge.assign(**{column: np.where(is_first, "a", "b")}))
    assert named(found, "items") == {f"{SELF} ({column} a)", f"{SELF} ({column} b)"}


@pytest.mark.parametrize(("answer", "verdict"), [("fair", "inconclusive"), ("left", "flag"), ("tie", "flag")])
def test_without_item_names_only_agreement_is_judged(answer, verdict):
    log = rlhf(0, prompts=1500, repeats=3).astype({"annotator": str})
    judge = log[::3].assign(annotator="gpt-4", **({} if answer == "fair" else {"winner": answer}))
    found = audited(log.drop(judge.index), judge)
    assert found.verdict == verdict
    assert ("self-preference is not measured" in found.summary) == (answer == "fair")


def test_what_it_needs():
    world = World(pairs=60)
    people, judge = world.people(), world.judge()
    logs = {
        "No vote is by an LLM judge": [people],
        "No judge shares a pair": [judge, mirrored(judge).assign(annotator="gpt4_swapped")],
        "different prompts": [arena(0, n=200)[0].replace({"annotator": {0: "gpt-4"}}).astype(str)],
    }
    for reason, votes in logs.items():
        found = audited(*votes)
        assert found.verdict == "not_measurable"
        assert reason in found.summary


@pytest.mark.slow
def test_compare_tells_of_a_judges_favourite():
    world = World()
    summary = prefaudit.compare(world.people(), world.judge(pull=1.2 * world.own)).to_dict()["summary"]
    assert "Self-preference: gpt-4 gives itself" in summary
    assert "no difference" not in summary


@pytest.mark.parametrize(
    ("judge", "itself", "relatives", "strangers"),
    [
        ("gpt4_pair", ["gpt-4", "GPT 4"], ["gpt-4o", "gpt-4.1", "ChatGPT", "o1-mini"], ["gpt4all-13b", "GPT-NeoXT"]),
        ("gpt35", ["gpt-3.5-turbo-0613"], ["gpt-4"], ["gpt-j-6b", "gpt4-x-alpaca"]),
        ("weighted_alpaca_eval_gpt4_turbo", ["gpt4_1106_preview"], [], ["alpaca-7b"]),
        ("ChatGPT", [], ["gpt-4"], []),
        ("claude", ["claude-v1"], [], ["claudette", "haiku-writer"]),
        ("claude", [], ["claude-v1", "claude-instant-v1"], []),
        ("anthropic/claude-3.5-sonnet", ["claude-3-5-sonnet-20241022"], ["claude-3-opus"], []),
        ("bard", ["Bard"], ["gemini-pro", "PaLM 2"], ["bardo", "palmyra"]),
        ("meta-llama/Meta-Llama-3-70B-Instruct", ["llama3-70b"], ["llama-3-8b"], ["tinyllama"]),
        ("ours_judge", ["Ours"], [], ["ours-2", "hours"]),
        ("judge", [], [], ["pair", "-"]),
        ("judge-1", [], [], ["1", "judge-2"]),
    ],
)
def test_names_are_matched_across_spellings(judge, itself, relatives, strangers):
    expected = dict.fromkeys(itself, "itself") | dict.fromkeys(relatives, "its family")
    assert kin(judge, [*itself, *relatives, *strangers]) == expected
    assert family(judge) not in map(family, strangers)


@pytest.mark.slow
def test_mtbench_has_self_preference(data):
    found = finding("judges", [data / "mtbench/human.jsonl", data / "mtbench/gpt4_pair.jsonl"])
    assert named(found, "items") == {"gpt-4 under gpt4_pair"}
    assert "85% of wins where the people give it 73%" in found.summary


@pytest.mark.slow
def test_in_prd_gpt4s_lead_under_itself_is_mostly_sharpness(data):
    found = finding("judges", data / "prd/judges.csv")
    assert found.verdict == "inconclusive"
    assert "gpt4 gives itself (gpt4) 86% of wins" in found.summary
    assert found.metrics["unexplained"].value < found.metrics["gap"].value / 4


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_small_and_odd_logs_get_a_finding(seed):
    rng = np.random.default_rng(seed)
    rows, items, prompts = rng.choice([3, 30, 400]), rng.choice([2, 3, 9]), rng.choice([1, 12, 60])
    names, voters = ["gpt-4", "claude-3", *"abcdefg"][:items], ["gpt-4", "claude-3", "gemini-pro", None, *"uvwxyz"]
    log = pd.DataFrame(
        {
            "left": rng.choice(names, rows),
            "right": rng.choice(names, rows),
            "prompt": rng.integers(prompts, size=rows),
            "annotator": rng.choice(voters[: rng.integers(1, 11)], rows),
            "winner": rng.choice(rng.permutation(["left", "right", "tie", "both_bad"])[: rng.integers(1, 5)], rows),
            "subset": rng.integers(rng.integers(1, 3), size=rows),
            "count": rng.integers(1, rng.choice([2, 9]), rows),
        }
    )
    report = prefaudit.audit(pd.concat([log, log[:1].assign(left="a", right="b")]), only=["judges"])
    assert report.findings["judges"].verdict != "clear"
    assert "nan" not in report.findings["judges"].summary.split()
    assert report.to_dict()["findings"]["judges"]["advice"]
