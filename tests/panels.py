"""Synthetic pairs for a design, and a simulated panel that answers its sheet from what the sheet shows."""

import json
import re

import numpy as np
import pandas as pd
from scipy.special import expit


def response(name, worth, words):
    return f"Simulated {name}, worth {worth:.2f}." + " And so on." * words


def pairs(count, name="pair", gap=None, padding=0):
    rng = np.random.default_rng(list(name.encode()))
    rows = []
    for number in range(count):
        worth, words = rng.normal(0, 1.5, 2), rng.integers(5, 30, 2)
        first = response(f"{name} {number}a", worth[0], words[0])
        second = response(f"{name} {number}b", worth[0] - gap if gap else worth[1], words[1])
        rows.append((f"Question {name} {number}?", first, first + " And so on." * padding if padding else second))
    return pd.DataFrame(rows, columns=["prompt", "response_a", "response_b"])


def controls(count):
    return {"gold": pairs(count, "easy", gap=4).assign(gold="A"), "twins": pairs(count, "same", padding=20)}


def scenario(size, **protocol):
    shares = {"gold": 0.15, "twins": 0.15, "repeats": 0.1, "repeat_after_minutes": 2}
    return {"version": 2, "annotators": [{"size": size}], "protocol": shares | protocol}


def choice(task, rng, position=0.0, length=0.0, sharpness=1.5):
    left, right = task["response_a"], task["response_b"]
    gap = np.subtract(*(float(re.search(r"worth (\S+)\.", text)[1]) for text in (left, right)))
    return "A" if rng.random() < expit(sharpness * gap + position + length * np.log(len(left) / len(right))) else "B"


def label_studio_export(folder, habits, done=1.0):
    """The full JSON export of every seat's import. `habits` gives the arguments of `choice` for a seat's name.

    Each person has `done` this share of their tasks.
    """
    rng, export = np.random.default_rng(0), []
    for path in sorted(folder.glob("seats/*.import.json")):
        user, tasks = int(re.search(r"\d+", path.name)[0]), json.loads(path.read_text())
        for place, task in enumerate(tasks):
            value = {"choices": [choice(task["data"], rng, **habits(task["data"]["seat"]))]}
            result = [{"from_name": "choice", "to_name": "response_a", "type": "choices", "value": value}]
            note = {"id": len(export) + 1, "completed_by": user, "result": result, "lead_time": rng.lognormal(3.5, 0.4)}
            export.append({"id": len(export) + 1, **task, "annotations": [note] * (place < done * len(tasks))})
    return json.dumps(export)
