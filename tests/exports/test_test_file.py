"""`export --test` leaves out what `leakage` would find."""

import numpy as np
import pandas as pd
import pytest
from outside.worded import pairs
from planted import finding

import prefaudit


@pytest.fixture(scope="module")
def log():
    made = pairs(np.random.default_rng(0), 200)
    return pd.DataFrame({"prompt": made["prompt"], "chosen": made["left_text"], "rejected": made["right_text"]})


@pytest.mark.parametrize("options", [{}, {"balance": ["length"]}, {"test_share": 0.2}])
def test_every_pair_on_a_shared_prompt_is_left_out_and_counted(log, options):
    asked = log["prompt"][:10]
    again = log[100:110].assign(prompt=asked.str.upper().to_numpy(), chosen=lambda own: "Well. " + own["chosen"])
    continued = log[110:120].assign(prompt=("Human: " + asked + "\n\nAssistant: Yes.\n\nHuman: Why?").to_numpy())
    training, test = pd.concat([log[:100], again, continued], ignore_index=True), asked.to_frame()
    exported = prefaudit.export(training, test=test, **options)
    shared = exported.removed.query("reason == 'its prompt or pair is in the test set'")
    assert sorted(shared["vote"] - 1) == [*range(10), *range(100, 120)]
    assert "left out: 30 pairs" in " ".join(exported.summary())
    assert finding("leakage", exported.pairs, test=test).metrics["leaked_rows"].value == 0


def test_a_test_prompt_that_only_continues_a_training_one_removes_nothing(log):
    test = ("Human: " + log["prompt"][:10] + "\n\nAssistant: Yes.\n\nHuman: Why?").to_frame()
    assert finding("leakage", log, test=test).metrics["later_turn"].value == 10
    assert len(prefaudit.export(log, test=test).pairs) == len(log)


def test_a_test_set_that_cannot_be_compared_or_that_takes_everything_is_an_error(log):
    with pytest.raises(prefaudit.InputError, match="no texts to compare"):
        prefaudit.export(log, test=pd.DataFrame({"prompt": ["q1", "q2"]}))
    with pytest.raises(prefaudit.InputError, match="No pair is left"):
        prefaudit.export(log, test=log)
    assert finding("leakage", log, test=log).remedy is None


def test_the_test_file_is_never_replaced_and_its_folder_is_not_shared(log, cli, tmp_path, tmp_path_factory):
    test = tmp_path_factory.mktemp("private") / "held out.jsonl"
    log.to_json(tmp_path / "train.jsonl", orient="records", lines=True)
    log[:20].to_json(test, orient="records", lines=True)
    before = test.read_bytes()
    assert cli("export", "train.jsonl", "--test", test, "--out", test, "--force")[0] == 2
    with pytest.raises(prefaudit.InputError):
        prefaudit.export(log, test=test).save(test, force=True)
    assert test.read_bytes() == before
    remedy = prefaudit.audit("train.jsonl", test=test, only="leakage").to_dict()["findings"]["leakage"]["remedy"]
    assert remedy["command"] == "prefaudit export train.jsonl --test 'held out.jsonl'"
