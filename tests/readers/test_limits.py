"""Small files that would unpack to gigabytes are refused by a process that cannot have them."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

MIB = 1 << 20
READ_UNDER_A_CAP = """
import json, re, resource, sys
from pathlib import Path
from prefaudit import InputError, read_votes

def refusal(path):
    try:
        read_votes(path)
    except InputError as error:
        return str(error)

# Arrow's allocator reserves its address space on first use.
folder = Path(sys.argv[1])
read_votes(folder / "small.parquet")
held = int(re.search(r"VmData:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (held + (400 << 20),) * 2)
print(json.dumps({path.name: refusal(path) for path in folder.iterdir()}))
"""


def as_parquet(**columns):
    file = io.BytesIO()
    parquet.write_table(pa.table(columns), file, store_schema=False, write_statistics=False)
    return file.getvalue()


def as_workbook(cell="A1", **parts):
    workbook, plain, changed = Workbook(), io.BytesIO(), io.BytesIO()
    workbook.active[cell] = "x"
    workbook.save(plain)
    parts = {f"xl/{name.replace('_', '/')}.xml": content for name, content in parts.items()}
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | parts).items():
            new.writestr(name, content)
    return changed.getvalue()


def repeated_text():
    return pa.DictionaryArray.from_arrays(np.zeros(30_000, np.int32), ["x" * 100_000])


OVERSIZED = {
    "spaces.csv.gz": (lambda: gzip.compress(b" " * (16 * MIB)) * 200, "200 times its size"),
    "wide.csv": (lambda: ",".join(f"c{n}" for n in range(10_001)).encode(), "columns"),
    "ragged.csv": (lambda: b"left,right,winner" + b",c" * 9_000 + b"\nx" * 30_000 + b"\n", "cells"),
    "sparse.json": (lambda: json.dumps([{f"c{n % 9_000}": 1} for n in range(30_000)]).encode(), "cells"),
    "deep.json": (lambda: b'[{"left": ' + b"[" * 70 + b"]" * 70 + b"}]", "64 levels"),
    "repeated.parquet": (lambda: as_parquet(left=repeated_text()), "2,048 MiB"),
    "nested.parquet": (lambda: as_parquet(left=pa.ListArray.from_arrays([0, 30_000], repeated_text())), "2,048 MiB"),
    "corner.xlsx": (lambda: as_workbook("XFD1048576"), "cells"),
    "spaces.xlsx": (lambda: as_workbook(worksheets_sheet1=b" " * (65 * MIB)), "200 times its size"),
    "shared.xlsx": (
        lambda: as_workbook(
            sharedStrings=f"<sst><si><t>{'x' * MIB}</t></si></sst>",
            worksheets_sheet1="<worksheet><sheetData>"
            + '<row><c t="s"><v>0</v></c></row>' * 3_000
            + "</sheetData></worksheet>",
        ),
        "2,048 MiB",
    ),
    "long-ranking.jsonl": (lambda: json.dumps({"ranking": [f"m{n}" for n in range(9_000)]}).encode(), "200 items"),
    "long-prompt.jsonl": (
        lambda: json.dumps({"prompt": "x" * MIB, "ranking": [f"m{n}" for n in range(200)]}).encode(),
        "2,048 MiB",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_each_is_refused_with_its_limit_under_a_memory_cap(tmp_path):
    (tmp_path / "small.parquet").write_bytes(as_parquet(left=["x"], right=["y"], winner=["left"]))
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(3 << 30)
    for name, (make, _) in OVERSIZED.items():
        (tmp_path / name).write_bytes(make())
    run = subprocess.run([sys.executable, "-c", READ_UNDER_A_CAP, tmp_path], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    refusals = json.loads(run.stdout)
    for name, limit in ({"huge.csv": "2,048 MiB"} | {name: case[1] for name, case in OVERSIZED.items()}).items():
        assert limit in refusals[name]
        assert "limit" in refusals[name]
