"""A seeded share of PyTorch's own samples on the device. device_samples.py runs them all."""

import random

import device_samples


def test_a_share_of_the_samples_gives_what_the_cpu_gives():
    chosen = random.Random(0).sample(device_samples.subjects(), 150)
    lines = list(device_samples.differences(chosen, seed=0, most=1))
    assert len(lines) > 500
    assert [line for line in lines if line] == []
