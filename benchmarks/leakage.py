"""What `leakage` finds and wrongly finds on real prompts, and how its time grows.

`python leakage.py recall DATA` takes the folder of public logs. `python leakage.py speed DATA` takes a few minutes.
"""

import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

import prefaudit
from prefaudit.matching.leaks import find_leaks
from prefaudit.matching.rows import rows_of

LOGS = {"hh-rlhf": "hh_rlhf/harmless-base-test.jsonl.gz", "Tulu": "tulu"}
SYSTEM = " ".join(f"Rule {word}: you are careful about {word} and you say so." for word in "abcdefghijklmnopqrst")
Edit = Callable[[str, np.random.Generator], str]


def to_one_word(change: Callable[[str], str]) -> Edit:
    def edit(text: str, rng: np.random.Generator) -> str:
        words = list(re.finditer(r"\b[a-z]{4,}\b", text))
        word = words[rng.integers(len(words))] if words else None
        return text[: word.start()] + change(word[0]) + text[word.end() :] if word else text

    return edit


EDITS: dict[str, Edit] = {
    "case and spacing": lambda text, _: "  ".join(text.upper().split()),
    "punctuation": lambda text, _: re.sub(r"[?!\"]|[.,](?!\d)", "", text).replace("'", "\u2019"),
    "full-width letters": lambda text, _: re.sub("[a-z]", lambda letter: chr(ord(letter[0]) + 0xFEE0), text),
    "a system message": lambda text, _: f"System: {SYSTEM}\n\n{'' if 'Human:' in text else 'User: '}{text}",
    "a letter dropped": to_one_word(lambda word: word[:2] + word[3:]),
    "a word added": to_one_word(lambda word: f"really {word}"),
    "a word dropped": to_one_word(lambda _: ""),
    "a word replaced": to_one_word(lambda _: "thing"),
}


def as_rows(prompts: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"prompt": prompts, "id": prompts, "lead": 0.0}).assign(
        left_text="", right_text="", attachments=""
    )


def overlaps(training: list[str], test: list[str]) -> np.ndarray:
    """The oracle: for every test prompt and every training prompt, the Jaccard index of their runs of four letters."""
    bare = [re.sub(r"human:|assistant:|[\W_]", "", text.lower()) for text in training + test]
    grams = CountVectorizer(analyzer="char", ngram_range=(4, 4), binary=True).fit_transform(bare)
    sizes, cut = np.asarray(grams.sum(axis=1)), len(training)
    shared = (grams[cut:] @ grams[:cut].T).toarray()
    return shared / np.maximum(1, sizes[cut:] + sizes[:cut].T - shared)


def recall(data: Path) -> None:
    for name, file in LOGS.items():
        rng = np.random.default_rng(0)
        prompts = [str(text) for text in rng.permutation(prefaudit.read_votes(data / file)["prompt"].unique().tolist())]
        training, others = prompts[::2], prompts[1::2]
        for title, edit in EDITS.items():
            edited = [new for text in training if (new := edit(text, rng)) != text]
            found = find_leaks(as_rows(training), as_rows(edited))["leaked"].to_numpy()
            close = overlaps(training, edited).max(axis=1) >= 0.9
            of_close = f"{found[close].sum()} of the {close.sum()} that the oracle puts at 0.9"
            print(f"{name}, {title}: {found.mean():.1%} of {len(found)}; {of_close}")
        found, oracle = find_leaks(as_rows(training), as_rows(others)), overlaps(training, others)
        print(f"{name}, {len(others)} other prompts: {found['prompt'].value_counts().to_dict()}")
        for place, (kind, row) in enumerate(zip(found["prompt"], found["prompt_row"], strict=True)):
            if kind in ("folded", "near") or (not kind and oracle[place].max() >= 0.8):
                row = row if kind else oracle[place].argmax()
                print(
                    f"  {kind or 'passed'}, {oracle[place, row]:.2f}: {others[place][-90:]!r} {training[row][-90:]!r}"
                )


def speed(data: Path) -> None:
    """Texts are spliced from runs of hh-rlhf's words. A tenth of the test pairs are edited training pairs."""
    words = " ".join(prefaudit.read_votes(data / LOGS["hh-rlhf"])["left_text"]).split()
    rng = np.random.default_rng(0)

    def texts(number: int, size: int, form: str = "{}") -> list[str]:
        starts = rng.integers(len(words) - 5, size=(number, size // 5)).tolist()
        return [form.format(" ".join(" ".join(words[at : at + 5]) for at in row)) for row in starts]

    for size in (50_000, 100_000):
        number = size + size // 10
        pairs = pd.DataFrame({"left_text": texts(number, 150), "right_text": texts(number, 150), "winner": "left"})
        for title, prompts in {
            "prompts of 20 words": (20, "{}"),
            "prompts of 100 words": (100, "{}"),
            "20 words under one system message of 220": (20, f"System: {SYSTEM}\n\nUser: {{}}"),
            "20 words in one template of 220": (20, f"{SYSTEM} {{}}"),
        }.items():
            votes = prefaudit.read_votes(pairs.assign(prompt=texts(number, *prompts)))
            copies = votes[: size // 100].assign(prompt=lambda each: each["prompt"] + " Thanks!")
            logs = [
                prefaudit.VoteLog(each) for each in (votes[:size], pd.concat([votes[size + size // 100 :], copies]))
            ]
            start = time.process_time()
            share = find_leaks(*map(rows_of, logs))["leaked"].mean()
            print(f"{size:,} pairs, {title}: {time.process_time() - start:.1f} s, {share:.1%} found", flush=True)


if __name__ == "__main__":
    {"recall": recall, "speed": speed}[sys.argv[1]](Path(sys.argv[2]))
