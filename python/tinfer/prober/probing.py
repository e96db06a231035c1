"""Probes overloads into rows, and keeps each as it is finished so that a run can be resumed."""

import pickle
import zlib
from dataclasses import dataclass
from pathlib import Path

import torch
from tqdm import tqdm

from tinfer.prober import missing
from tinfer.prober.captures import store
from tinfer.prober.learning import bridge
from tinfer.prober.learning.learner import dtype_facts
from tinfer.prober.samples import Samples
from tinfer.prober.traits import write_traits
from tinfer.prober.workers import Incident, known_incidents, run_tasks
from tinfer.prober.written import CORNERS, written_calls

Facts = dict[str, list[str]]

_BATCH = 8


@dataclass(frozen=True)
class Probed:
    facts: Facts
    incidents: list[Incident]


def facts_of(key: str, samples: Samples) -> Facts:
    """Use this in a task of `run_tasks`."""
    calls = samples[key]
    if not calls:
        return {"missing": [missing.reason(key)]}
    return write_traits(key, calls) | dtype_facts(calls, written_calls(CORNERS, key))


def _folder(work: Path) -> Path:
    """Rows that another version of the prober found are not resumed."""
    checksum = 0
    for path in sorted(Path(__file__).parent.rglob("*")):
        if path.suffix in (".py", ".calls"):
            checksum = zlib.crc32(path.read_bytes(), checksum)
    folder = work / f"rows-{torch.__version__}-{checksum:08x}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def probe(
    keys: list[str], samples: Samples, work: Path, jobs: int, resume: bool
) -> dict[str, Probed]:
    bridge.functions()
    folder = _folder(work)
    paths = {key: folder / f"{key}.pickle" for key in keys}
    for path in [] if resume else paths.values():
        path.unlink(missing_ok=True)

    def probe_once(key: str) -> None:
        """After a crash, a worker is given again the overloads that it had finished."""
        if not paths[key].exists():
            facts = facts_of(key, samples)
            own = [met for met in known_incidents() if met.line.startswith(f"aten::{key}(")]
            store(paths[key], Probed(facts, own))

    left = [key for key in keys if not paths[key].exists()]
    finished = run_tasks(probe_once, left, jobs, batch=_BATCH)
    for _ in tqdm(finished, "Probing", len(keys), initial=len(keys) - len(left), disable=None):
        pass
    return {key: pickle.loads(path.read_bytes()) for key, path in paths.items()}
