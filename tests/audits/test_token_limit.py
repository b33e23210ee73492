import json
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import prefaudit
from prefaudit import InputError
from prefaudit.exports.tokenizer import Tokenizer

tokenizers = pytest.importorskip("tokenizers")

KINDS = ("too_long", "prompt_too_long", "identical_once_cut")
TEMPLATE = (
    "{% for message in messages %}{{ message.role }} {% generation %}{{ message.content }}{% endgeneration %} "
    "{{ eos_token }} {% endfor %}{% if add_generation_prompt %}assistant{% endif %}"
)


@pytest.fixture
def folder(tmp_path):
    """A word is a token, after a start token. It was saved with truncation and padding on."""
    words = ["?", "<s>", "</s>", "user", "assistant", *"abcq"]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: n for n, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    tokenizer.enable_truncation(4)
    tokenizer.enable_padding(length=50)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    configure(tmp_path)
    return tmp_path


def configure(folder, **more):
    config = {"bos_token": "<s>", "eos_token": {"content": "</s>"}, "add_bos_token": True}
    (folder / "tokenizer_config.json").write_text(json.dumps(config | more))


def pairs(*rows):
    return pd.DataFrame(rows, columns=["prompt", "chosen", "rejected"])


def finding(table, limit, tokenizer):
    return prefaudit.audit(table, only="integrity", max_tokens=limit, tokenizer=tokenizer).findings["integrity"]


def rows_by_kind(table, limit, tokenizer):
    votes = finding(table, limit, tokenizer).votes
    return [votes[kind].tolist() for kind in KINDS]


@pytest.mark.parametrize("seed", range(2))
def test_plain_pairs_are_counted_as_a_trainer_would_cut_them(folder, seed):
    rng, limit = np.random.default_rng(seed), 8
    rows = [
        [["q"] * rng.integers(1, 9), *(rng.choice(["a", "b"], rng.integers(1, 6)).tolist() for _ in range(2))]
        for _ in range(200)
    ]
    expected = [[], [], []]
    for number, (prompt, *replies) in enumerate(rows):
        one, other = (["<s>", *prompt, *reply, "</s>"] for reply in replies)
        is_long, fills = max(len(one), len(other)) > limit, 1 + len(prompt) >= limit
        for found, holds in zip(
            expected, [is_long, fills, one[:limit] == other[:limit] and one != other and not fills], strict=True
        ):
            found += [number] * (is_long and holds)
    table = pairs(*([" ".join(prompt) + " ", " ".join(one), " ".join(other)] for prompt, one, other in rows))
    assert all(expected)
    assert rows_by_kind(table, limit, folder) == expected
    assert rows_by_kind(table, limit, str(folder / "tokenizer.json")) == expected


def test_special_tokens_that_a_text_has_are_not_added_again(folder):
    table = pairs(("q q ", "a", "b"), ("<s> q q ", "a </s>", "b </s>"))
    assert [rows_by_kind(table, limit, folder)[0] for limit in (4, 5)] == [[0, 1], []]


def test_messages_go_through_the_chat_template_if_there_is_one(folder):
    table = pairs(
        [
            [{"role": role, "content": text}]
            for role, text in (("user", "q q"), ("assistant", "a b"), ("assistant", "a c"))
        ]
    )
    assert [rows_by_kind(table, limit, folder)[0] for limit in (5, 6)] == [[0], []]
    configure(folder, chat_template=TEMPLATE)
    # user q q </s> assistant | a b </s>
    found = [list(map(len, rows_by_kind(table, limit, folder))) for limit in (5, 6, 7, 8)]
    assert found == [[1, 1, 0], [1, 0, 1], [1, 0, 0], [0, 0, 0]]
    (folder / "chat_template.jinja").write_text("{{ raise_exception('Roles must alternate') }}")
    with pytest.raises(InputError, match="Roles must alternate"):
        finding(table, 5, folder)


def test_each_text_is_tokenised_once_for_all_subsets_and_criteria(folder, monkeypatch):
    seen, encode = [], Tokenizer.encode
    monkeypatch.setattr(
        Tokenizer, "encode", lambda self, texts, **how: seen.extend(texts) or encode(self, texts, **how)
    )
    table = pd.DataFrame(
        {"prompt": "q q", "left_text": ["a " * n for n in range(1, 9)], "right_text": "b", "winner": "left"}
    )
    for column, values in {"subset": ["x", "y"], "criterion": ["safe", "kind"], "annotator": range(9)}.items():
        table = table.merge(pd.DataFrame({column: values}), how="cross")
    assert finding(table, 8, folder).verdict == "flag"
    assert len(seen) == len(set(seen)) == 9


def test_the_command_flags_long_pairs_only_when_asked(cli, folder):
    pairs(*((f"Ask {n}: ", "a " * (1 + 9 * (n < 4)), "b") for n in range(40))).to_csv(folder / "pairs.csv", index=False)
    audit = ("audit", "pairs.csv", "--only", "integrity", "--fail-on", "flag")
    assert cli(*audit)[0] == 0
    assert "token" not in (folder / "prefaudit-out/report.json").read_text().replace(str(folder), "")
    assert cli(*audit, "--max-tokens", "14", "--tokenizer", ".")[0] == 0
    status, out, *_ = cli(*audit, "--max-tokens", "13", "--tokenizer", "tokenizer.json")
    assert status == 1
    assert "4 with more than 13 tokens" in " ".join(out.split())


def test_what_cannot_be_counted_is_refused(folder, monkeypatch):
    def refused(message, limit=5, tokenizer=folder, table=None):
        with pytest.raises(InputError, match=message):
            finding(pairs(("q ", "a", "b")) if table is None else table, limit, tokenizer)

    def no_such_model(name, **_):
        raise OSError("404")

    monkeypatch.setattr("huggingface_hub.snapshot_download", no_such_model)
    refused("go together", limit=None)
    refused("go together", tokenizer=None)
    refused("whole number", limit=0)
    refused("hub did not supply it", tokenizer="nobody/nothing")
    refused("There is no tokenizer.json", tokenizer="missing.json")
    refused("cannot be read", tokenizer=folder / "tokenizer_config.json")
    refused("no texts", table=pd.DataFrame({"left": ["a"], "right": "b", "winner": "left"}))
    refused("prompts are ids", table=pairs((17, "a", "b")))
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    refused(r"prefaudit\[tokens\]")


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["plain", "conversational"])
def test_the_counts_are_those_of_trl(data, tmp_path, layout):
    pytest.importorskip("torch")
    trl, datasets = pytest.importorskip("trl"), pytest.importorskip("datasets")
    model, path = "HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "pairs.jsonl"
    raw = pd.read_json(data / "hh_rlhf/harmless-base-test.jsonl.gz", lines=True)
    prefaudit.export(raw[:600], layout=layout).save(path)
    # AutoTokenizer would leave out the rule for digits that this model's tokenizer.json has.
    tokenizer = pytest.importorskip("transformers").PreTrainedTokenizerFast.from_pretrained(model)
    rows = datasets.Dataset.from_json(str(path), cache_dir=str(tmp_path))
    config = SimpleNamespace(dataset_num_proc=None, max_length=128, truncation_mode="keep_start")
    dropped = [
        len(rows) - len(trainer._prepare_dataset(SimpleNamespace(_tokenizer=tokenizer), rows, tokenizer, config, ""))
        for trainer in (trl.RewardTrainer, trl.DPOTrainer)
    ]
    assert list(map(len, rows_by_kind(path, 128, model)))[:2] == dropped
