import sys
import textwrap
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("ASSAY_PYTHON", sys.executable)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture
def kernels(tmp_path):
    """Writes a file of kernels, whose own text starts on line 2."""

    def write(text, name="kernels.py"):
        path = tmp_path / name
        path.write_text("import assay, ctypes, os, numpy as np\n" + textwrap.dedent(text).lstrip())
        return path

    return write


@pytest.fixture
def gemm():
    return lambda **keys: {"op": "gemm", "m": 3, "n": 4, "k": 5, **keys}


@pytest.fixture
def conv():
    return lambda **keys: {"op": "conv", "ic": 4, "oc": 6, "input": [5, 4], "kernel": 1, **keys}
