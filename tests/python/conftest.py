import gc

import pytest


@pytest.fixture
def empty_trace():
    """A seeded delayed device, on which no earlier test has left a call."""
    import torch

    from tinfer import backend

    if backend.pending():
        gc.collect()
    torch.manual_seed(0)
    backend.flush()
