import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_every_source_file_under_one_name(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    )
    expected = {
        f"prefaudit/{path.relative_to(source / 'src/prefaudit')}"
        for path in source.glob("src/prefaudit/*/**/*")
        if path.is_file()
    }
    expected |= {f"prefaudit/{path.name}" for path in source.glob("src/prefaudit/*") if path.is_file()}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
    assert "prefaudit/scenarios/quickstart.yaml" in expected
