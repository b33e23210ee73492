"""Public datasets that need nothing but a mapping."""

from prefaudit.readers.formats.format import Format

_SIGNED_SCALE = {str(step): "left" if step < 0 else "right" if step > 0 else "tie" for step in range(-3, 4)}

TRL = Format("trl", "chosen and rejected pairs", ("chosen", "rejected"), columns={"strength": "margin"})

SUMMARIES = Format(
    "openai-summaries",
    "OpenAI's summary comparisons",
    ("info", "summaries", "choice"),
    columns={"left_text": "summaries.0.text", "right_text": "summaries.1.text", "prompt": "info.post|info.article"},
    labels={"0": "left", "1": "right"},
    order="unknown",
)

HELPSTEER_2 = Format(
    "helpsteer",
    "HelpSteer2",
    ("response_1", "response_2", "preference_strength", "preference_statement"),
    columns={"winner": "preference_strength"},
    labels=_SIGNED_SCALE,
    order="unknown",
)

HELPSTEER_3 = Format(
    "helpsteer",
    "HelpSteer3",
    ("context", "response1", "response2", "overall_preference"),
    columns={"winner": "overall_preference", "prompt": "context", "subset": "domain"},
    labels=_SIGNED_SCALE,
    order="unknown",
)

# The scores and posting times decided the label, so they get no role.
SHP = Format(
    "shp",
    "Stanford Human Preferences",
    ("history", "human_ref_A", "human_ref_B", "labels"),
    columns={
        "left_text": "human_ref_A",
        "right_text": "human_ref_B",
        "winner": "labels",
        "prompt": "history",
        "subset": "domain",
    },
    labels={"1": "left", "0": "right"},
    order="unknown",
)
