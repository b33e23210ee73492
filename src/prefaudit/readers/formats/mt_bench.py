"""MT-Bench: the released judgments, and the judge's own log with both orders in each row."""

from typing import Any

from prefaudit.readers.formats.format import Format, discard
from prefaudit.readers.formats.judge_prompts import answer_in, question_in
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.cells import as_id
from prefaudit.readers.values.messages import messages
from prefaudit.readers.values.nested import as_list, each, word
from prefaudit.votes.patterns import fullmatch
from prefaudit.votes.schema import LOST

_PEOPLE = r"(expert|author)_\d+"
_MERGED_JUDGE = r"gpt4_pair|\W*gpt-4\W+pair.*"
_SAMPLE = 100


def _is_mt_bench(source: Source) -> bool:
    """Arena's battles have the same columns, but other judges, and no reply after the turn that was judged."""
    judges = as_id(source.get("judge"), source).dropna()
    if len(judges) and fullmatch(judges, f"{_PEOPLE}|{_MERGED_JUDGE}", case=False).all():
        return True
    first_turns = source.get("conversation_a")[each(source.get("turn"), word) == "1"].head(_SAMPLE)
    return len(first_turns) > 0 and all(len(as_list(conversation)) == 4 for conversation in first_turns)


def _released(source: Source, options: ReadOptions) -> None:
    # GPT-4's verdicts merge the two orders, so neither model was on the left.
    merged = fullmatch(as_id(source.get("judge"), source), _MERGED_JUDGE, case=False)
    source.fill(display_order=merged.map({True: "unknown", False: "shown"}).rename(None))
    for role, name in (("left_text", "conversation_a"), ("right_text", "conversation_b")):
        turns = list(map(_judged_turn, source.get(name), source.get("turn")))
        source.fill(**{role: source.series(turns, name)})
    _mark_second_turns(source)


def _mark_second_turns(source: Source) -> None:
    """Each model's second answer follows its own first one."""
    source.fill(shared_history=each(source.get("turn"), word).map({"2": LOST}).rename(None))


def _judged_turn(conversation: Any, turn: Any) -> Any:
    """The opening question, so that both turns stay with one prompt, and the reply that was judged."""
    said = messages(conversation)
    if not said:
        return None if said == [] else conversation
    written = as_list(conversation)
    replies = [whole for whole, message in zip(written, said, strict=True) if message.role == "assistant"]
    return [written[0], *(replies[1:2] if word(turn) == "2" else replies[:1])]


def _raw(source: Source, options: ReadOptions) -> None:
    first, second = source.get("g1_user_prompt"), source.get("g2_user_prompt")
    # Where each answer was graded alone there was one verdict, no order, and a prompt for each answer.
    alone = each(source.get("m1_score"), word) != ""
    other = each(first, lambda prompt: answer_in(prompt, "B")).mask(alone, each(second, lambda p: answer_in(p, "A")))
    source.fill(left_text=each(first, lambda prompt: answer_in(prompt, "A")), right_text=other)
    if (questions := each(first, question_in)).notna().any():
        source.fill(prompt=questions.where(questions.notna(), source.get("question_id")))
    _mark_second_turns(source)
    discard(source, options, "g1_user_prompt", "g2_user_prompt", "g1_judgment", "g2_judgment")
    games = source.split(each(alone, lambda graded: [0] if graded else [1, 2]), "no game")
    source.roles["winner"] = source.get("g1_winner").astype(object).mask(games == 2, source.get("g2_winner"))
    source.fill(
        swapped=(games == 2).rename(None),
        display_order=each(games, lambda game: "shown" if game else "unknown").rename(None),
    )
    source.skip(each(source.roles["winner"], word) == "error", "judge error")


RELEASED = Format(
    "mt-bench",
    "MT-Bench judgments",
    ("question_id", "model_a", "model_b", "winner", "judge", "turn"),
    _is_mt_bench,
    _released,
    finished=True,
)
# A machine's timestamps follow the order of the questions, and would pass for drift.
RAW = Format(
    "mt-bench",
    "MT-Bench's judge log",
    ("model_1", "model_2", "g1_winner", "g2_winner"),
    prepare=_raw,
    columns={"annotator": "judge.0|judge"},
    ignore=("tstamp",),
    unpacked=("g1_winner", "g2_winner", "m1_score", "m2_score"),
    by_judges=True,
)
