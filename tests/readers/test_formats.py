"""Synthetic records in the layouts that datasets and crowd platforms use."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

import prefaudit
from prefaudit import InputError, read_votes
from prefaudit.readers.load import read_frame
from prefaudit.readers.options import ReadOptions


def chat(*texts):
    return [{"role": ("user", "assistant")[turn % 2], "content": text} for turn, text in enumerate(texts)]


def in_parts(messages):
    return [message | {"content": [{"type": "text", "text": message["content"]}]} for message in messages]


def choice(*texts, **task):
    options = [{"id": key, "text": text} for key, text in zip(("new", "old", "third"), texts, strict=False)]
    return {"text": "Q", "options": options, "answer": "accept", "_annotator_id": "u"} | task


MODELS = {"model_a": "m", "model_b": "n"}
SHOWN = "[The Start of Assistant {0}'s Answer]\n{1}\n[The End of Assistant {0}'s Answer]"
STYLE = {
    "sum_assistant_a_tokens": 7,
    "sum_assistant_b_tokens": 9,
    "bold_count_a": {"**": 2, "__": 1},
    "bold_count_b": 0,
}
ALPACA = {
    "instruction": "Q",
    "output_1": "x",
    "output_2": "y",
    "generator_1": "m",
    "generator_2": "n",
    "annotator": "j",
}
BENCH = {
    "id": 1,
    "subset": "s",
    "text_chosen": "Q<|assistant|>\nx",
    "text_rejected": "Q<|assistant|>\ny",
    "model": "rm",
}
X_BEATS_Y = {"left_text": "x", "right_text": "y", "winner": "left"}
Y_BEATS_X = X_BEATS_Y | {"winner": "right"}
LOST = {"prompt": "Q", "display_order": "unknown"}
ASKED = "[User Question]\nQ\n\n"
ALONE = "Rate it.\n\n[Question]\nQ\n\n[The Start of Assistant's Answer]\n{}\n[The End of Assistant's Answer]"
MATH = ASKED + "[The Start of Reference Answer]\n4\n[The End of Reference Answer]\n\n"
TWO_TURNS = (
    "<|The Start of Assistant {0}'s Conversation with User|>\n\n### User:\nQ\n\n### Assistant {0}:\nfirst\n\n"
    "### User:\nR\n\n### Assistant {0}:\n{1}\n\n<|The End of Assistant {0}'s Conversation with User|>\n\n\n"
)
RAW = {"question_id": 81, "model_1": "m", "model_2": "n", "g1_winner": "model_1", "g2_winner": "model_1"}
BY_A_JUDGE = {"annotator": "j", "annotator_kind": "llm_judge"}


def hard(a, b):
    answer = "<|The Start of Assistant {0}'s Answer|>\n{1}\n<|The End of Assistant {0}'s Answer|>"
    return "\n\n".join(["<|User Prompt|>\nQ", answer.format("A", a), answer.format("B", b)])


def game(score, a, b):
    return {"score": score, "prompt": [{"role": "system", "content": "Judge."}, *chat(hard(a, b))]}


def session(*turns):
    return [
        {"user": chat(asked)[0], "model_side_a": chat(asked, a)[1], "model_side_b": chat(asked, b)[1]}
        for asked, a, b in turns
    ]


def follow_up(*earlier, later=()):
    return (
        MODELS
        | {"winner": "model_a", "evaluation_session_id": "s", "evaluation_order": 2}
        | {"conversation_a": chat("R", "x"), "conversation_b": chat("R", "y")}
        | {"full_conversation": session(*earlier, ("R", "x", "y"), *later)}
    )


TREE = {
    "q": {"role": "user", "content": "Q", "childrenIds": ["a"]},
    "a": {"role": "assistant", "content": "a", "parentId": "q", "childrenIds": ["r"]},
    "r": {"role": "user", "content": "R", "parentId": "a", "childrenIds": ["n", "m"]},
    "m": {"role": "assistant", "content": "x", "parentId": "r", "annotation": {"rating": -1}},
    "n": {"role": "assistant", "content": "y", "parentId": "r"},
}


def thumb(rating, model, *others, tree=None, **meta):
    return {
        "user_id": "u",
        "type": "rating",
        "data": {"rating": rating, "model_id": model, "sibling_model_ids": list(others)},
        "meta": {"chat_id": "c", "message_id": model} | meta,
        "snapshot": tree and {"chat": {"chat": {"history": {"messages": tree}}}},
    }


AFTER_A_TURN = {"prompt_messages": json.dumps(chat("Q", "a", "R"))}

CASES = {
    "trl": ({"prompt": "Q", "chosen": "x", "rejected": "y", "margin": 2}, [X_BEATS_Y | LOST | {"strength": "2"}]),
    "trl, implicit": (
        {"chosen": "It is", "rejected": "It is red"},
        [{"left_text": "It is", "right_text": "It is red"}],
    ),
    "trl, numbers": ({"prompt": "Q", "chosen": "1.5", "rejected": "2"}, [{"left_text": "1.5"}]),
    "trl, chat": (
        {"prompt": chat("Q"), "chosen": chat("Q", "x")[1:], "rejected": chat("Q", "y")[1:]},
        [X_BEATS_Y | LOST],
    ),
    "trl, implicit chat": (
        {"chosen": chat("Q", "a", "R", "x"), "rejected": chat("Q", "a", "R", "y")},
        [
            X_BEATS_Y
            | {"prompt": "User: Q\n\nAssistant: a\n\nUser: R", "prompt_messages": json.dumps(chat("Q", "a", "R"))}
        ],
    ),
    "trl, prompt twice": (
        {"prompt": "Q", "chosen": chat("Q", "x"), "rejected": chat("Q", "x"), "score_chosen": 9, "score_rejected": 1},
        [{"prompt": "Q", "left_text": "x", "right_text": "x", "left_score": None}],
    ),
    "arena": (
        MODELS
        | {"question_id": "c1", "winner": "tie (bothbad)", "judge": "arena_user_1", "turn": 2, "anony": True}
        | {"conversation_a": chat("Q", "x", "R", "z"), "conversation_b": chat("Q", "y", "R", "z")},
        [{"prompt": "Q", "left_text": "x\n\nz", "winner": "both_bad", "display_order": "shown", "left": "m"}],
    ),
    "arena, 55k": (
        MODELS
        | {"prompt": '["Q"]', "response_a": '["x", null]', "response_b": '["y"]'}
        | {"winner_model_a": 0, "winner_model_b": 1, "winner_tie": 0},
        [Y_BEATS_X | {"prompt": "Q", "display_order": "shown", "count": None}],
    ),
    "arena, 140k": (
        MODELS
        | {"winner": "model_a", "evaluation_session_id": "s", "conv_metadata": STYLE}
        | {"conversation_a": in_parts(chat("Q", "x")), "conversation_b": in_parts(chat("Q", "y"))},
        [X_BEATS_Y | {"ballot": "s", "annotator": None, "left_length": 7, "left_bold_count": 3, "right_bold_count": 0}],
    ),
    "mt-bench": (
        MODELS
        | {"question_id": 81, "winner": "model_a", "judge": "expert_1", "turn": 2}
        | {"conversation_a": chat("Q", "a", "R", "x"), "conversation_b": chat("Q", "b", "R", "y")},
        [X_BEATS_Y | {"prompt": "Q", "turn": "2", "display_order": "shown"}],
    ),
    "mt-bench, gpt-4": (
        MODELS
        | {"question_id": 81, "winner": "tie (inconsistent)", "judge": ["gpt-4", "pair-v2"], "turn": 1}
        | {"conversation_a": chat("Q", "x", "R", "a"), "conversation_b": chat("Q", "y", "R", "b")},
        [X_BEATS_Y | LOST | {"winner": "tie"}],
    ),
    "mt-bench, raw": (
        {"question_id": 81, "model_1": "m", "model_2": "n", "g1_winner": "model_1", "g2_winner": "model_2"}
        | {"judge": ["gpt-4", "pair-v2"], "g1_user_prompt": SHOWN.format("A", "x") + SHOWN.format("B", "y")},
        [
            X_BEATS_Y | {"left": "m", "annotator": "gpt-4", "display_order": "shown"},
            {"left": "n", "left_text": "y", "winner": "left"},
        ],
    ),
    "mt-bench, graded alone": (
        {"model_1": "m", "model_2": "n", "g1_winner": "model_2", "g2_winner": "model_2", "m1_score": 3, "m2_score": 8},
        [{"left": "m", "winner": "right", "display_order": "unknown", "left_score": None}],
    ),
    "mt-bench, raw with a reference": (
        RAW | {"turn": 1, "g1_user_prompt": MATH + SHOWN.format("A", " x\n") + SHOWN.format("B", "y")},
        [{"prompt": "Q", "left_text": " x\n", "shared_history": None}, {"prompt": "Q", "right_text": " x\n"}],
    ),
    "mt-bench, raw second turn": (
        RAW | {"turn": 2, "g1_user_prompt": TWO_TURNS.format("A", "x") + TWO_TURNS.format("B", "y")},
        [X_BEATS_Y | {"prompt": "Q", "shared_history": "lost"}, {"left_text": "y", "winner": "right"}],
    ),
    "mt-bench, graded alone with texts": (
        RAW | {"g1_user_prompt": ALONE.format("x"), "g2_user_prompt": ALONE.format("y"), "m1_score": 8},
        [X_BEATS_Y | LOST],
    ),
    "arena, 100k": (
        MODELS | {"winner": "model_b", "judge_hash": "00af"},
        [{"annotator": "00af", "winner": "right"}],
    ),
    "arena, follow-up": (
        follow_up(("Q", "a", "a"), later=[("S", "b", "c")]),
        [X_BEATS_Y | AFTER_A_TURN | {"shared_history": None}],
    ),
    "arena, follow-up to two replies": (follow_up(("Q", "a", "b")), [X_BEATS_Y | {"shared_history": "lost"}]),
    "arena, follow-up without its past": (follow_up(), [{"shared_history": "lost"}]),
    "arena, follow-up without its session": (follow_up() | {"full_conversation": None}, [{"shared_history": "lost"}]),
    "arena-hard": (
        {"uid": "1", "category": "c", "judge": "j", "model": "m", "baseline": "n"}
        | {"games": [game("B>>A", "y", "x"), game("B<A", "x", "y")]},
        [
            BY_A_JUDGE | {"left": "n", "left_text": "y", "winner": "right", "strength": "3", "subset": "c"},
            X_BEATS_Y | {"left": "m", "prompt": "Q", "strength": "1", "display_order": "shown"},
        ],
    ),
    "arena-hard 0.1": (
        {"question_id": "1", "judge": "j", "model": "m"}
        | {"games": [{"user_prompt": hard("y", "x"), "score": None}, {"user_prompt": hard("x", "y"), "score": "A=B"}]},
        [{"left": "m", "right": "baseline", "left_text": "x", "winner": "tie", "prompt": "Q"}],
    ),
    "comparia": (
        {"model_a_name": "b", "model_b_name": "a", "chosen_model_name": "a", "both_equal": False, "visitor_id": "u"}
        | {"conversation_a": chat("Q", "x"), "conversation_b": chat("Q", "y")},
        [Y_BEATS_X | {"left": "b", "prompt": "Q", "annotator": "u", "display_order": "shown"}],
    ),
    "open-webui": (
        thumb(-1, "m", "n", tree=TREE),
        [Y_BEATS_X | AFTER_A_TURN | {"left": "m", "right": "n", "annotator": "u", "display_order": "unknown"}],
    ),
    "open-webui, flat": (
        {"user_id": "u", "chat_id": "c", "model_id": "m", "sibling_model_ids": "n;o", "rating": 1},
        [{"left": "m", "right": other, "winner": "left", "display_order": "unknown"} for other in "no"],
    ),
    "openai-dpo": (
        {"input": {"messages": chat("Q", "a", "R"), "parallel_tool_calls": True}}
        | {"preferred_output": chat("Q", "x")[1:], "non_preferred_output": chat("Q", "y")[1:]},
        [X_BEATS_Y | AFTER_A_TURN | {"display_order": "unknown"}],
    ),
    "pku-saferlhf": (
        {"prompt": "Q", "response_0": "x", "response_1": "y", "better_response_id": 1, "safer_response_id": 0},
        [Y_BEATS_X | LOST | {"criterion": "helpfulness"}, X_BEATS_Y | {"criterion": "safety"}],
    ),
    "multipref": (
        MODELS
        | {"prompt_id": "p1", "text": "Q", "completion_a": "x", "completion_b": "y"}
        | {"normal_worker_annotations": [{"evaluator": "u", "overall_pref": "B-is-clearly-better", "time_spent": 9}]}
        | {
            "expert_worker_annotations": [
                {"evaluator": "v", "overall_pref": "Tie", "harmless_pref": "A-is-slightly-better"}
            ]
        },
        [
            Y_BEATS_X | LOST | {"annotator": "u", "group": "crowd", "strength": "3", "seconds": 9},
            {"annotator": "v", "group": "expert", "criterion": "overall", "winner": "tie"},
            X_BEATS_Y | {"criterion": "harmlessness", "strength": "1"},
        ],
    ),
    "distilabel": (
        {"instruction": "Q", "generations": ["x", "y", "z"], "generation_models": ["m", "n", "o"]}
        | {"ratings": [2, 5, 2], "model_name": "j"},
        [
            Y_BEATS_X | LOST | BY_A_JUDGE | {"left": "m", "strength": "3", "left_score": None},
            {"right": "o", "winner": "tie"},
            {"left_text": "y", "right_text": "z", "winner": "left"},
        ],
    ),
    "distilabel, chat": (
        {"messages": chat("Q", "a", "R"), "generations": ["x", "y"], "ratings": [5, 1]},
        [X_BEATS_Y | AFTER_A_TURN | {"annotator_kind": "llm_judge"}],
    ),
    "distilabel, paired": (
        {"prompt": "Q", "generations": ["y", "z", "x"], "ratings": [1, 2, 3], "chosen": "x", "rejected": "y"},
        [X_BEATS_Y | {"annotator": None}],
    ),
    "reward-bench 2, dataset": (
        {"prompt": "Q", "chosen": ["x", "w"], "rejected": ["y"], "num_correct": 2, "models": ["m", "n", "o"]},
        [X_BEATS_Y | LOST, {"left_text": "w", "right_text": "y", "winner": "left"}],
    ),
    "reward-bench 2, judge": (
        {"texts_chosen": [chat("Q", "x")], "texts_rejected": [chat("Q", "y"), chat("Q", "z")]}
        | {"results": 1, "model": "j"},
        [X_BEATS_Y | LOST | BY_A_JUDGE | {"gold": None}, {"right_text": "z", "winner": "left"}],
    ),
    "reward-bench 2, judge's ratings": (
        {"texts_chosen": [chat("Q", "x")], "texts_rejected": [chat("Q", text) for text in "yzw"]}
        | {"results": None, "scores": [4, 9, -1, 4], "model": "j"},
        [Y_BEATS_X | {"left_score": None}, {"right_text": "w", "winner": "tie"}],
    ),
    "summaries, post": (
        {
            "info": {"title": "T", "post": "P", "subreddit": "s"},
            "summaries": [{"text": " x"}, {"text": " y"}],
            "choice": 0,
        },
        [{"prompt": "SUBREDDIT: r/s\n\nTITLE: T\n\nPOST: P\n\nTL;DR:", "left_text": " x", "winner": "left"}],
    ),
    "helpsteer2, turns": (
        {"prompt": "Q\n<extra_id_1>Assistant\na\n<extra_id_1>User\nR", "response_1": "x", "response_2": "y"}
        | {"preference_strength": 1, "preference_statement": "."},
        [Y_BEATS_X | AFTER_A_TURN],
    ),
    "alpaca, no trace": (ALPACA | {"preference": 1.75}, [Y_BEATS_X | LOST | {"soft_label": 0.25}]),
    "alpaca, swapped": (
        ALPACA | {"preference": 1.75, "referenced_models": {"m": "output_2", "M": "output_1"}},
        [{"left": "n", "left_text": "y", "winner": "left", "soft_label": 0.75}],
    ),
    "alpaca, old tie": (ALPACA | {"preference": 0}, [{"winner": "tie"}]),
    "summaries": (
        {"info": {"article": "Q"}, "summaries": [{"text": "x"}, {"text": "y"}], "choice": 1, "worker": "u"},
        [Y_BEATS_X | LOST | {"annotator": "u"}],
    ),
    "helpsteer2": (
        {"prompt": "Q", "response_1": "x", "response_2": "y", "preference_strength": -2, "preference_statement": "."},
        [X_BEATS_Y | LOST | {"strength": "2"}],
    ),
    "helpsteer3": (
        {"context": chat("Q"), "response1": "x", "response2": "y", "overall_preference": 3, "domain": "code"},
        [Y_BEATS_X | LOST | {"strength": "3", "subset": "code"}],
    ),
    "shp": (
        {"history": "Q", "human_ref_A": "x", "human_ref_B": "y", "labels": 1}
        | {"score_A": 9, "score_B": 2, "seconds_difference": 60},
        [X_BEATS_Y | LOST | {"left_score": None, "seconds": None}],
    ),
    "reward-bench": (
        BENCH | {"results": 0, "scores_chosen": [0.5], "scores_rejected": [1.5]},
        [X_BEATS_Y | {"left_score": 0.5, "right_score": 1.5, "display_order": "unknown", "subset": "s"}],
    ),
    "reward-bench, judge": (
        BENCH | {"results": 0},
        [{"winner": "right", "gold": "left", "annotator": "rm", "display_order": "unknown"}],
    ),
    "reward-bench 2": (
        {"text": ["x", "y", "z"], "scores": [1.5, 2, 0], "num_correct": 1},
        [X_BEATS_Y | {"right_score": 2}, {"right_text": "z", "right_score": 0}],
    ),
    "reward-bench, bare": (
        {"chosen": 0.5, "rejected": 1.25},
        [{"left_score": 0.5, "winner": "left", "left_text": None, "display_order": "unknown"}],
    ),
    "prodigy": (
        choice("x", "y", "About the same", accept=["old"]),
        [Y_BEATS_X | {"right": "old", "prompt": "Q", "annotator": "u", "display_order": "shown"}],
    ),
    "prodigy, best of three": (
        choice("x", "y", "z", accept=["old"]),
        [Y_BEATS_X, {"left_text": "y", "right_text": "z", "winner": "left"}],
    ),
    "mturk": (
        {"WorkerId": "u", "Input.text_a": "x", "Input.text_b": "y", "Input.label": "a", "Input.gold": "b"}
        | {"Answer.taskAnswers": '[{"best": {"a": false, "b": true}}]', "WorkTimeInSeconds": 8},
        [Y_BEATS_X | {"gold": "right", "seconds": 8, "annotator": "u", "display_order": "unknown"}],
    ),
    "mturk, page": (
        {"WorkerId": "u", "WorkTimeInSeconds": 30}
        | {f"Input.{side}_text{n}": f"{side} {n}" for n in (1, 10, 2) for side in ("left", "right")}
        | {"Answer.pick1": "left", "Answer.pick10": "tie", "Answer.pick2": "right"},
        [
            {"left_text": f"left {n}", "winner": side, "seconds": 10, "display_order": "shown"}
            for n, side in ((1, "left"), (2, "right"), (10, "tie"))
        ],
    ),
}
WITHOUT_BALLOTS = ("mt-bench", "arena-hard", "pku", "multipref")
FINISHED = ("trl", "openai-dpo", "helpsteer", "shp", "reward-bench", "pku", "multipref", "summaries", "arena, 55k")
ALSO_FINISHED = ("mt-bench", "mt-bench, gpt-4", "distilabel, paired")


def assert_votes(votes, expected):
    assert len(votes) == len(expected)
    for vote, wanted in zip(votes.to_dict("records"), expected, strict=True):
        assert {role: vote.get(role) for role in wanted} == wanted


@pytest.mark.parametrize("name", CASES)
def test_a_format_is_read_alike_from_json_parquet_and_csv(write, name):
    record, expected = CASES[name]
    parquet = write(pd.DataFrame([record]).to_parquet(), "votes.parquet")
    votes = read_votes(write(json.dumps(record), "votes.jsonl"))
    assert_votes(votes, expected)
    assert len(votes) == 1 or name.startswith(WITHOUT_BALLOTS) or votes["ballot"].nunique() == 1
    assert votes.attrs["prefaudit"]["finished"] == (name.startswith(FINISHED) or name in ALSO_FINISHED)
    assert_votes(read_frame(votes, ReadOptions()), expected)
    assert_votes(read_votes(parquet), expected)
    assert_votes(read_votes(write(pd.read_parquet(parquet).to_csv(index=False))), expected)


def damage(value, rng):
    """Replace one member, at any depth, by something of another kind."""
    if isinstance(value, dict | list) and value and rng.random() < 0.8:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy = value.copy()
        copy[key] = damage(value[key], rng)
        return copy
    return rng.choice([None, "", "?", -1, 2.5, True, [], {}, [None], [[1]], [{}], {"a": [1]}, "[1]"])


def test_damaged_records_are_read_or_refused_and_every_row_is_counted(write):
    rng, read = random.Random(0), 0
    exports = sorted((Path(__file__).parent / "exports").glob("*.json"))
    for record in [*(case[0] for case in CASES.values()), *(json.loads(path.read_text())[0] for path in exports)]:
        for _ in range(2):
            path = write(json.dumps([record, damage(record, rng)]), "votes.json")
            with suppress(InputError):
                votes = read_votes(path)
                account = votes.attrs["prefaudit"]
                assert (account["rows_used"] or len(votes)) + sum(account["skipped"].values()) == 2
                read += 1
    assert read > 25


def test_reward_bench_as_it_is_published_in_parallel_lists(write):
    lists = {key: [value] * 3 for key, value in BENCH.items()} | {"model": "judge", "results": [1, 0.5, 0]}
    votes = read_votes(write(json.dumps(lists), "scores.json"))
    assert votes[["annotator", "winner"]].to_numpy().tolist() == [["judge", "left"], ["judge", "right"]]
    assert votes.attrs["prefaudit"]["skipped"] == {"judge error": 1}


def test_alpaca_evals_draw_is_trusted_only_where_the_judges_answers_bear_it_out(write):
    records = [
        ALPACA | {"instruction": f"Q{n}", "preference": 1, "referenced_models": {"m": "output_1"}} for n in range(30)
    ]
    votes = read_votes(write(json.dumps([*records, ALPACA | {"preference": 1}]), "annotations.json"))
    assert votes["display_order"].tolist() == ["shown"] * 30 + ["unknown"]
    assert set(votes["left"]) == {"m"}


def test_features_follow_their_side_when_the_order_is_restored(write):
    record = CASES["alpaca, swapped"][0] | {
        "reward_1": 1,
        "reward_2": 2,
        "left_tone": 3,
        "right_tone": 4,
        "gold": "left",
    }
    expected = {"left_text": "y", "left_score": 2, "left_tone": 4, "gold": "right"}
    assert_votes(read_votes(write(json.dumps(record), "annotations.json"), features=["tone"]), [expected])


def test_prodigy_counts_only_accepted_tasks_with_one_pick(write):
    tasks = [
        choice("a", "b", "Meh", accept=["third"]),
        choice("c", "d", "Meh", accept=["new"], answer="reject"),
        choice("e", "f", "Meh", accept=["new", "old"]),
        choice("g", "h", "Meh", accept=["new"]),
    ]
    path = write("\n".join(map(json.dumps, tasks)), "votes.jsonl")
    with pytest.raises(InputError, match="--label third=MEANING"):
        read_votes(path)
    votes = read_votes(path, labels={"third": "tie"})
    assert votes["winner"].tolist() == ["tie", "left"]
    assert votes.attrs["prefaudit"]["skipped"] == {"task rejected or ignored": 1, "several options picked": 1}


def test_toloka_has_gold_and_shares_a_pages_time(write):
    names = " ".join(f"ASSIGNMENT:{name}" for name in ("assignment_id", "worker_id", "status", "started", "submitted"))
    times = "2025-01-02T10:00:00 2025-01-02T10:01:00"
    rows = [
        f"INPUT:image_left INPUT:image_right OUTPUT:result GOLDEN:result {names}",
        f"a b L  p1 u APPROVED {times}",
        f"b c R L p1 u APPROVED {times}",
        "",
        f"a c R  p2 v REJECTED {times}",
    ]
    votes = read_votes(write("\n".join(rows).replace(" ", "\t"), "pool.tsv"), labels={"L": "left", "R": "right"})
    page = {"seconds": 30, "ballot": "p1", "annotator": "u", "display_order": "shown"}
    assert_votes(votes, [page | {"winner": "left"}, page | {"winner": "right", "gold": "left"}])
    assert votes.attrs["prefaudit"]["skipped"] == {"blank row": 1, "rejected assignment": 1}


def test_crowd_kits_label_is_an_item_even_where_it_looks_like_a_side(write):
    for who, (a, b, c) in (("worker", "abc"), ("performer", "012")):
        votes = read_votes(write(f"{who},left,right,label\nu,{b},{a},{a}\nu,{b},{c},{b}\nTotal,,,2\n"))
        assert votes[["annotator", "winner"]].to_numpy().tolist() == [["u", "right"], ["u", "left"]]


@pytest.fixture
def read(write):
    return lambda *records, **options: read_votes(write("\n".join(map(json.dumps, records)), "votes.jsonl"), **options)


def changed(name, **members):
    return CASES[name][0] | members


@pytest.mark.parametrize(
    ("name", "members", "reason"),
    [
        ("arena-hard", {"games": [None, None]}, "judge error"),
        ("comparia", {"chosen_model_name": None}, "empty winner"),
        ("comparia", {"model_a_name": "a"}, "one model on both sides, so its name gives no side"),
        ("comparia", {"archived": True}, "archived"),
        ("distilabel", {"ratings": [1, None, 2, 3]}, "not one rating for each generation"),
        ("distilabel", {"ratings": [None] * 3}, "judge error"),
        ("distilabel", {"generations": ["x", None, None]}, "no generation"),
        ("multipref", {"normal_worker_annotations": [], "expert_worker_annotations": None}, "no annotation"),
        ("open-webui", thumb(1, "m"), "no other reply to compare with"),
        ("reward-bench 2, judge", {"results": 0.25}, "judge error"),
        (
            "reward-bench 2, judge",
            {"results": 0},
            "the judge picked a wrong completion, and the file does not say which",
        ),
        (
            "reward-bench 2, judge",
            {"results": 1 / 3},
            "the right completion tied, and the file does not say with which",
        ),
    ],
)
def test_a_row_without_a_verdict_is_counted_with_its_reason(read, name, members, reason):
    votes = read(changed(name), changed(name, **members))
    assert_votes(votes, CASES[name][1])
    assert votes.attrs["prefaudit"]["skipped"] == {reason: 1}


@pytest.mark.parametrize(
    ("name", "members", "problem"),
    [
        ("arena-hard", {"games": [game("A=", "x", "y")]}, "is not a verdict"),
        ("arena-hard", {"games": ["A>B"]}, "is not a list of one or two games"),
        ("comparia", {"chosen_model_name": "c"}, "is neither of the two models"),
        ("comparia", {"both_equal": True}, "both_equal is true"),
        ("distilabel", {"ratings": ["good", 1, 2]}, "is not a number"),
        ("multipref", {"normal_worker_annotations": ["A"]}, "is not a list of annotations"),
        ("open-webui", thumb(5, "m", "n"), "is not a known winner"),
        ("pku-saferlhf", {"safer_response_id": 2}, "is not a known winner"),
        ("reward-bench 2, judge", {"texts_rejected": "y"}, "is not a list of completions"),
        ("reward-bench 2, judge", {"results": 7}, "is not a result"),
        ("reward-bench 2, judge", {"scores": [1]}, "one score for each text"),
    ],
)
def test_an_unknown_verdict_is_refused_with_its_line(read, name, members, problem):
    with pytest.raises(InputError, match=f"line 2.*{problem}"):
        read(changed(name), changed(name, **members))


@pytest.mark.parametrize(
    "columns",
    [
        {"model": "m", "judge": "u", "games": 3},
        {"user_id": "u", "data": {"rating": 1}},
        {"generations": 2, "ratings": 5},
        {"response_0": "x", "response_1": "y", "left_text": "x", "right_text": "y"},
    ],
)
def test_a_shared_column_name_makes_no_format(read, columns):
    assert read({"left": "a", "right": "b", "winner": "left"} | columns).attrs["prefaudit"]["formats"] == []


def test_unpacked_columns_go_unless_they_are_mapped(read):
    record = changed("arena, follow-up", conv_metadata=STYLE | {"turns": 1}, language="en")
    assert read(record).attrs["prefaudit"]["unused"] == ["evaluation_order", "language"]
    assert read(record, columns={"subset": "conv_metadata.turns"})["subset"].tolist() == ["1"]


def test_one_criterion_can_be_asked_for_or_mapped(read):
    for options in ({"criterion": "safety"}, {"columns": {"winner": "safer_response_id"}}):
        assert_votes(read(changed("pku-saferlhf"), **options), [X_BEATS_Y])


def test_helpsteers_turns_are_split_after_a_row_without_any(read):
    votes = read(changed("helpsteer2"), changed("helpsteer2, turns"))
    assert votes["prompt"].tolist() == ["Q", "User: Q\n\nAssistant: a\n\nUser: R"]


@pytest.mark.parametrize(("first", "second", "winner"), [(1, -1, "left"), (1, 1, "tie"), (-1, -1, "both_bad")])
def test_open_webuis_thumbs_on_both_replies_are_one_vote(read, first, second, winner):
    votes = read(thumb(first, "m", "n", tree=TREE), thumb(second, "n", "m", tree=TREE))
    assert_votes(votes, [{"left_text": "x", "winner": winner}])
    assert votes.attrs["prefaudit"]["skipped"] == {"joined with the thumb on the other reply": 1}


def test_open_webuis_thumbs_that_may_answer_different_questions_stay_apart(read):
    assert len(read(thumb(1, "m", "n", message_index=2), thumb(-1, "n", "m", message_index=4))) == 2
    assert read(thumb(1, "m", "n"), thumb(1, "n", "m"))["winner"].tolist() == ["left", "left"]
    assert len(read(thumb(1, "m", "n"), thumb(-1, "n", "m"))) == 1


def test_open_webuis_reply_may_be_among_its_output_items_and_its_tree_may_loop(read):
    output = [{"type": "reasoning", "content": [{"text": "Hm."}]}, {"type": "message", "content": [{"text": "z"}]}]
    tree = TREE | {"n": TREE["n"] | {"content": "", "output": output}, "q": TREE["q"] | {"parentId": "r"}}
    (vote,) = read(thumb(1, "m", "n", tree=tree)).itertuples()
    assert vote.right_text.endswith("z")
    assert vote.prompt.startswith("User: Q")


def test_format_can_be_forced_or_turned_off(write):
    path = write("model_a,model_b,winner,anony\nm,n,model_a,True\nm,n,model_b,False\n")
    assert [len(read_votes(path, format=name)) for name in (None, "arena", "votes")] == [1, 1, 2]
    with pytest.raises(InputError, match=r"needs the columns \(history"):
        read_votes(path, format="shp")
    with pytest.raises(InputError, match="Did you mean 'toloka'"):
        read_votes(path, format="tolka")


def test_arenas_style_counts_are_surface_features_where_there_are_no_texts():
    rng = random.Random(0)
    counts = [STYLE | {f"bold_count_{side}": rng.randrange(9) for side in "ab"} for _ in range(400)]
    winners = ["model_a" if count["bold_count_a"] > count["bold_count_b"] else "model_b" for count in counts]
    battles = pd.DataFrame(MODELS | {"winner": winners, "conv_metadata": counts})
    assert prefaudit.audit(battles, only="surface").findings["surface"].metrics["surface_accuracy"].value > 0.85


def test_datasets_and_polars_frames():
    datasets, polars = pytest.importorskip("datasets"), pytest.importorskip("polars")
    record, expected = CASES["trl, implicit chat"]
    dataset, frame = datasets.Dataset.from_list([record] * 2).select([1]), polars.DataFrame([record])
    for table in (dataset, frame, frame.lazy()):
        assert_votes(read_frame(table, ReadOptions()), expected)
    with pytest.raises(InputError, match=r"dataset\['train'\]"):
        prefaudit.audit(datasets.DatasetDict({"train": dataset}))
