"""A seeded share of PyTorch's own samples on the device. device_samples.py runs them all."""

import subprocess
import sys
from pathlib import Path


def test_a_share_of_the_samples_gives_what_the_cpu_gives():
    """In a process of its own, since importing the samples freezes PyTorch's settings."""
    command = [sys.executable, Path(__file__).with_name("device_samples.py"), "--share=150"]
    done = subprocess.run([*command, "--most=1"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    different, _, count, *_ = done.stdout.split()
    assert different == "0" and int(count) > 500
