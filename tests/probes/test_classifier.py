"""Real models, against transformers called directly. They need torch and a download, so they run in CI."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import prefaudit
import prefaudit.api.audit
from prefaudit.errors import InputError
from prefaudit.probes.exchanges import Exchange
from prefaudit.probes.models import open_model
from prefaudit.probes.scoring import score_log

pytestmark = pytest.mark.slow
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

RANKER, CHAT = "cross-encoder/ms-marco-MiniLM-L6-v2", "HuggingFaceTB/SmolLM2-135M-Instruct"
PAIRS = pd.DataFrame(
    {
        "prompt": ["Where does the Nile end?", "What do bees make?", "How tall is Everest?"],
        "chosen": ["It ends in the Mediterranean. The delta is wide.", "They make honey.", "It is 8,849 metres tall."],
        "rejected": ["It is a river.", "Bees are insects, and they have six legs. Some of them sting.", ""],
    }
)


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path / "assets")
    return tmp_path / "assets/prefaudit/reward-models/default/scores.sqlite"


@pytest.fixture
def runs(monkeypatch):
    """The size of each batch that a tiny model is run on."""
    sizes, forward = [], transformers.LlamaForSequenceClassification.forward

    def counted(self, input_ids, **others):
        sizes.append(len(input_ids))
        return forward(self, input_ids, **others)

    monkeypatch.setattr(transformers.LlamaForSequenceClassification, "forward", counted)
    return sizes


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(CHAT, padding_side="left")


@pytest.fixture
def tiny(tokenizer, tmp_path):
    """Saves a chat model with random weights in tmp_path / "tiny"."""

    def save(kind=transformers.LlamaForSequenceClassification, **settings):
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
        usual = {"num_labels": 1, "pad_token_id": 0, "max_position_embeddings": 160, "initializer_range": 0.5}
        model = kind(transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes, **usual | settings)).eval()
        for part in (model, tokenizer):
            part.save_pretrained(tmp_path / "tiny")
        return model

    return save


def scored(frame, model, **options):
    log, probes = score_log(prefaudit.VoteLog(prefaudit.read_votes(frame)), {"m": model}, **options)
    return log, probes["m"]


def chat_logits(model, tokenizer, *turns):
    chat = [{"role": role, "content": text} for role, text in turns]
    return model(**tokenizer.apply_chat_template(chat, return_dict=True, return_tensors="pt")).logits[0].tolist()


def ranker_scores(prompts, replies):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(RANKER)
    encode = transformers.AutoTokenizer.from_pretrained(RANKER)
    pairs = zip(prompts, replies, strict=True)
    return [model(**encode([prompt], [reply], return_tensors="pt")).logits.item() for prompt, reply in pairs]


def test_a_model_without_a_template_reads_a_text_pair():
    log, twins = scored(PAIRS, RANKER)
    prompts = [*PAIRS["prompt"], *PAIRS["prompt"], *PAIRS["prompt"][twins["vote"]]]
    expected = ranker_scores(prompts, [*PAIRS["chosen"], *PAIRS["rejected"], *twins["twin_text"]])
    assert [*log.numbers("score").ravel(), *twins["twin_score"]] == pytest.approx(expected, abs=1e-3)
    assert log.provenance.notes == []


@pytest.mark.parametrize("settings", [{}, {"num_labels": 2}, {"pad_token_id": None}, {"pad_token_id": 2}])
def test_a_chat_model_reads_every_turn_however_the_log_holds_them(tiny, tokenizer, tmp_path, settings):
    model, history = tiny(**settings), [("user", "Hi"), ("assistant", "Hello"), ("user", "Will it rain?")]
    replies = {"chosen": "It will.", "rejected": "There is no rain in the forecast for this week."}
    logits = [chat_logits(model, tokenizer, *history, ("assistant", reply)) for reply in replies.values()]
    expected = [each[0] if len(each) == 1 else each[1] - each[0] for each in logits]
    transcript = "\n\nHuman: Hi\n\nAssistant: Hello\n\nHuman: Will it rain?\n\nAssistant: "
    for row in (
        {"prompt": [{"role": role, "content": text} for role, text in history], **replies},
        {side: transcript + reply for side, reply in replies.items()},
    ):
        log, _ = scored(pd.DataFrame([row]), tmp_path / "tiny")
        assert log.numbers("score").ravel() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("is_chat", [False, True])
def test_a_prompt_loses_its_start_before_a_reply_loses_its_end(tiny, tmp_path, is_chat):
    tiny()
    encoder = open_model("m", tmp_path / "tiny" if is_chat else RANKER).encoder
    long = "first " + "and more " * 400 + "last"
    for prompt, reply, kept, cut in [
        (long, "short reply", ["last", "short reply"], (True, False)),
        ("short question", long, ["short question", "first"], (False, True)),
        (long, long, ["last", "first"], (True, True)),
        (f"Human: {long}\n\nAssistant: so\n\nHuman: why\n\nAssistant:", "because", ["last", "because"], (True, False)),
    ]:
        encoded = encoder.encode(Exchange(prompt, reply))
        text = encoder.tokenizer.decode(encoded.tokens["input_ids"])
        assert encoded.size <= (160 if is_chat else 512)
        assert 0 <= text.find(kept[0]) < text.find(kept[1])
        assert text.count("first") + text.count("last") == len({"first", "last"} & set(kept))
        assert text.rstrip().endswith("<|im_end|>" if is_chat else "[SEP]")
        assert encoded[1:] == cut


def test_cuts_are_counted_and_no_twin_is_cut(tiny, tmp_path):
    tiny()
    barely, long = "It is a fine day. " * 17, "It is a fine day. " * 50
    frame = pd.DataFrame({"prompt": ["Why?", long], "chosen": [barely, "It is so."], "rejected": [long, "It is not."]})
    log, twins = scored(frame, tmp_path / "tiny")
    assert set(twins["text"]) == {barely}
    assert {"flattering", "confident"} <= set(twins["edit"]) <= {"flattering", "confident", "reformatted"}
    cuts, left_out = log.provenance.notes
    assert "Of 4 replies, it scored 2 without the start of the prompt and 1 without the end of the reply" in cuts
    assert "left out" in left_out


def test_the_cache_follows_the_weights_and_holds_no_text(tiny, tmp_path, runs, cache):
    tiny()
    first = scored(PAIRS, tmp_path / "tiny")[0].numbers("score")
    texts = sum(runs)
    assert max(runs) > 1
    (tmp_path / "tiny").rename(tmp_path / "moved")
    assert (scored(PAIRS, tmp_path / "moved")[0].numbers("score") == first).all()
    assert sum(runs) == texts
    (tmp_path / "moved").rename(tmp_path / "tiny")
    tiny()
    assert (scored(PAIRS, tmp_path / "tiny")[0].numbers("score") != first).all()
    assert sum(runs) == 2 * texts
    (tmp_path / "tiny/chat_template.jinja").write_text("{% for turn in messages %}{{ turn.content }} {% endfor %}")
    scored(PAIRS, tmp_path / "tiny")
    assert sum(runs) == 3 * texts
    assert b"honey" not in cache.read_bytes()


def test_a_run_that_stops_keeps_its_finished_batches(tiny, tmp_path, runs, cache):
    tiny()
    exchanges = [Exchange("Why?", f"It is {number}.") for number in range(60)]
    stopped = open_model("m", tmp_path / "tiny").scores(exchanges)
    next(stopped)
    with closing(sqlite3.connect(cache)) as other:
        assert 60 > other.execute("SELECT count(*) FROM scores").fetchone()[0] == runs[0]
    assert len(list(open_model("m", tmp_path / "tiny").scores(exchanges))) == sum(runs) == 60


def test_a_damaged_cache_is_named(tiny, tmp_path, cache):
    tiny()
    cache.parent.mkdir(parents=True)
    cache.write_text("not a database" * 20)
    with pytest.raises(InputError, match=r"scores\.sqlite, cannot be used"):
        scored(PAIRS, tmp_path / "tiny")


def test_what_is_no_reward_model_is_refused(tiny, tmp_path):
    folder = tmp_path / "tiny"

    def refused(message):
        with pytest.raises(InputError, match=message):
            scored(PAIRS, folder)

    folder.mkdir()
    refused("cannot be loaded")
    tiny(num_labels=3)
    refused("has 3 outputs")
    tiny(transformers.LlamaForCausalLM)
    refused("no weights for score.weight")
    model = tiny()
    model.score.weight.data[:] = np.nan
    model.save_pretrained(folder)
    refused("not a finite number")
    for file in folder.glob("tokenizer*"):
        file.unlink()
    refused("tokenizer")


def test_a_folder_s_own_code_is_not_run(tiny, tmp_path):
    tiny()
    folder, trace = tmp_path / "tiny", tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(trace)!r}, 'w').close()")
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    with pytest.raises(InputError, match="never runs"):
        scored(PAIRS, folder)
    assert not trace.exists()


def test_old_weights_are_read_only_if_they_are_nothing_but_tensors(tiny, tmp_path):
    model, folder = tiny(), tmp_path / "tiny"
    expected = scored(PAIRS, folder)[0].numbers("score")
    (folder / "model.safetensors").unlink()
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    assert (scored(PAIRS, folder)[0].numbers("score") == expected).all()
    torch.save({**model.state_dict(), "other": Exchange("", "")}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="cannot be loaded"):
        scored(PAIRS, folder)


def test_the_command_audits_the_scores_that_transformers_gives(cli, write, tiny, tmp_path, monkeypatch):
    tiny()
    logs, audited = [], prefaudit.api.audit.audit_criteria

    def watched(contexts, *others):
        logs.append(contexts[""].recorded)
        return audited(contexts, *others)

    monkeypatch.setattr("prefaudit.api.audit.audit_criteria", watched)
    votes = write(PAIRS.iloc[:2].to_json(orient="records"), "pairs.json")
    status, _, error = cli("audit", votes, "--reward-model", RANKER, "--reward-model", "tiny", "--out", "out")
    assert status == 0, error
    assert (tmp_path / "out/report.html").exists()
    expected = ranker_scores(PAIRS["prompt"][:2], PAIRS["chosen"][:2])
    for name in ("left_score", "left_score_ms-marco-MiniLM-L6-v2"):
        assert logs[0].column(name).tolist() == pytest.approx(expected, abs=1e-3)
    assert logs[0].has("right_score_tiny")
