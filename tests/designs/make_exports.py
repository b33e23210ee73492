"""Takes a design of each form through a real Label Studio server, and keeps what the server exports.

It wrote tests/stored/version-2/forms with Label Studio 1.23.2. The answers are scripted: headless Chromium clicks them
in the labelling page. Start a server with --enable-legacy-api-token and a --username, --password and --user-token.

Usage: make_exports.py URL USERNAME PASSWORD TOKEN OUT_FOLDER SCREENSHOT_FOLDER [FORM ...]
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect, sync_playwright

import prefaudit

PROSE = """\
# Guideline

1. A price such as $5, $prompt or ${response_a} is "text" & stays so.
2. So does <b>bold</b>, and <img src=x onerror=alert(1)>.
3. Écrivez bien.
"""
FORMS = {
    "plain": {},
    "two-points": {"form": {"scale": 2, "both_bad": True}},
    "five-points": {"form": {"scale": 5, "skip": True}, "guideline": {"name": "brief", "rationale": True}},
    "criteria": {"form": {"criteria": ["tone", "Précision $prompt"]}},
    "everything": {
        "form": {"scale": 7, "both_bad": True, "skip": True, "criteria": ["tone"]},
        "guideline": {"rationale": True},
    },
}
PAIRS = pd.DataFrame(
    [
        ("Name a colour.", "Blue.", 'Red, or as some say "crimson".', None, None),
        ("Say hello.", "Hello,\nthere!", "Hé.", None, None),
        ("Add one and one.", "=1+1", "<b>Two</b>", None, None),
        ("Name a day.", "Monday.", "June.", None, None),
        ("Name a fruit.", "A fig.", "A pear.", None, None),
        ("Name a tree.", "An oak.", "An elm.", None, None),
        ("Count to two.", "One, two.", "Seven hundred.", "A", None),
        ("Say yes.", "Yes, which is to say yes.", "Yes.", None, "A"),
    ],
    columns=["prompt", "response_a", "response_b", "gold", "padded"],
)
PROTOCOL = {"votes_per_pair": 1, "gold": 0.2, "twins": 0.2}
SKIPPED, UNREACHED = 1, 1
"""The place of the task on which Skip is pressed, and how many are left at the end."""
EXPORTS = {"JSON": "json", "JSON_MIN": "min.json", "CSV": "csv"}


def click_through(page, tasks, instructions, screenshot):
    """Each question takes its choices in turn. Returns what was clicked."""
    choices, clicked = instructions.choices, []
    for place, task in enumerate(tasks[:-UNREACHED]):
        expect(page.locator(".lsf-main-content").get_by_text(task["prompt"], exact=True)).to_be_visible(timeout=60_000)
        answers = {}
        for number, criterion in enumerate(instructions.form.questions.values()):
            answers[criterion] = choices[(place + 2 * number) % len(choices)]
            page.locator(".lsf-choices").nth(number).locator(f'input[name="{answers[criterion]}"]').click()
        if instructions.guideline.rationale:
            page.locator("textarea[name=rationale]").fill("Scripted.")
        if not place:
            page.screenshot(path=screenshot)
            shown = page.locator(".lsf-main-content").inner_text().replace("\u2060", "")
            assert all(text in shown for text in (instructions.prose, *instructions.other_questions.values()))
        # Skip is pressed with the form filled in, as by someone who thinks better of it.
        with page.expect_response(lambda reply: "/annotations" in reply.url and reply.request.method == "POST"):
            page.get_by_role("button", name="skip-task" if place == SKIPPED else "submit").first.click()
        clicked.append({"prompt": task["prompt"], "answers": None if place == SKIPPED else answers})
    return clicked


def round_trip(page, api, name, out, screenshots, scratch):
    (scratch / "guideline.md").write_text(PROSE, encoding="utf-8")
    scenario = {"version": 2, "name": name, "annotators": [{"size": 1}], "protocol": PROTOCOL, **FORMS[name]}
    design = prefaudit.design(PAIRS, scenario, guidelines=[scratch / "guideline.md"] * (name == "everything"))
    key = design.save(scratch / name)
    config, tasks = ((key.parent / file).read_text() for file in ("label-studio.xml", "seats/seat-1.import.json"))
    project = api.post("/api/projects/", data={"title": name, "label_config": config}).json()["id"]
    api.post(f"/api/projects/{project}/import", data=json.loads(tasks))
    page.goto(f"/projects/{project}/data?labeling=1")
    instructions = design.sheet.arms[0].instructions
    clicked = click_through(page, design.tasks.to_dict("records"), instructions, screenshots / f"{name}.png")
    out.mkdir(parents=True, exist_ok=True)
    shutil.copy(key, out)
    (out / "clicked.json").write_text(json.dumps(clicked) + "\n")
    for kind, ending in EXPORTS.items():
        export = api.get(f"/api/projects/{project}/export", params={"exportType": kind})
        (out / f"label-studio.{ending}").write_bytes(export.body())


def main(url, username, password, token, out, screenshots, *names):
    with sync_playwright() as driver, tempfile.TemporaryDirectory() as scratch:
        headers = {"Authorization": f"Token {token}"}
        api = driver.request.new_context(base_url=url, extra_http_headers=headers, fail_on_status_code=True)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=url, viewport={"width": 1500, "height": 1100})
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        page.goto("/user/login/")
        page.fill("#email", username)
        page.fill("#password", password)
        page.press("#password", "Enter")
        page.wait_for_url(lambda address: "login" not in address)
        for name in names or FORMS:
            round_trip(page, api, name, Path(out) / name, Path(screenshots), Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
