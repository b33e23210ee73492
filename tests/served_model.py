"""A real model behind `transformers serve`, for slow tests."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.util import find_spec
from tempfile import TemporaryFile

import pytest

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SECONDS_TO_START = 300
"""The first start downloads the model."""


@contextmanager
def served_model(model=MODEL):
    """Gives the endpoint's URL, or skips the test if torch, transformers[serving], requests or pillow is missing."""
    if missing := [
        name for name in ("torch", "transformers", "fastapi", "uvicorn", "requests", "PIL") if not find_spec(name)
    ]:
        pytest.skip(f"needs {', '.join(missing)}")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + SECONDS_TO_START
            while not _is_listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    pytest.fail(f"transformers serve did not start:\n{log.read().decode(errors='replace')[-3000:]}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
