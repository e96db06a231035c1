"""What the tests of the delayed device share."""

import subprocess
import sys
import textwrap
from contextlib import contextmanager

import pytest
import torch

from tinfer import backend

# The executor warns of a promise that it had to mend.
on_a_clean_device = [
    pytest.mark.filterwarnings("error:.*was promised"),
    pytest.mark.usefixtures("empty_trace"),
]


@contextmanager
def counting(**expected):
    before = backend.stats()
    yield
    assert {name: backend.stats()[name] - before[name] for name in expected} == expected


def delayed(data, **options):
    return torch.tensor(data, device="delayed", **options)


def assert_same_on_both(program):
    results = []
    for device in "cpu", "delayed":
        torch.manual_seed(0)
        results.append(program(device))
    torch.testing.assert_close(results[1], results[0], check_device=False)


def run_alone(program):
    """For what needs a process of its own. It hangs no longer than two minutes."""
    text = "import torch\nfrom tinfer import backend\n" + textwrap.dedent(program)
    subprocess.run([sys.executable, "-c", text], check=True, timeout=120)
