"""Probes overloads into rows, and keeps each as it is finished so that a run can be resumed."""

import pickle
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from tinfer.prober import missing
from tinfer.prober.adapting import adapt, with_outs
from tinfer.prober.calls import Call
from tinfer.prober.eager import run
from tinfer.prober.guard import Incident, known_incidents, store
from tinfer.prober.learning import bridge
from tinfer.prober.learning.composites import Callees
from tinfer.prober.learning.kernel_choices import ISA_OF_BF16, needs_an_isa
from tinfer.prober.learning.learner import dtype_facts
from tinfer.prober.relatives import functional_form
from tinfer.prober.samples import Samples
from tinfer.prober.schemas import op_keys, schema_of
from tinfer.prober.target import accelerators, host_isas, pin, pinned
from tinfer.prober.traits import write_traits
from tinfer.prober.workers import run_apart, run_tasks
from tinfer.prober.written import CORNERS, written_calls
from tinfer.tables.table import DTYPE_FACTS, Row, Table

Facts = dict[str, list[str]]

_BATCH = 12
_SECONDS = 1.0


@dataclass(frozen=True)
class Probed:
    facts: Facts
    incidents: list[Incident]


def _corners_of(key: str) -> Iterator[Call]:
    """An out= form takes the same paths as its functional one."""
    yield from written_calls(CORNERS, key)
    if schema_of(key).outs and (functional := functional_form(key)):
        for corner in written_calls(CORNERS, functional):
            results = run(corner).returns
            for twin in islice(adapt(corner, key), 1):
                yield next(with_outs(twin, results)) if results else twin


def facts_of(
    key: str, samples: Samples, callees: Callees | None = None, precedent: Row | None = None
) -> Facts:
    """Use this in a task of `run_tasks`."""
    calls = samples[key]
    if not calls:
        return {"missing": [missing.reason(key)]}
    return write_traits(key, calls) | dtype_facts(calls, _corners_of(key), callees, precedent)


def _checksum(precedents: dict[str, Row]) -> int:
    """Whether a shape rule was checked changes no row that is probed."""
    facts = [(key, row.lines(fact)) for key, row in precedents.items() for fact in DTYPE_FACTS]
    checksum = zlib.crc32(repr(facts).encode())
    for path in sorted(Path(__file__).parent.rglob("*")):
        if path.suffix in (".py", ".calls"):
            checksum = zlib.crc32(path.read_bytes(), checksum)
    return checksum


class Rows:
    """The finished rows of the pinned target, a file each, which any number of runs may add to."""

    def __init__(self, work: Path, precedent: Table | None = None):
        """The learner starts from the rows of `precedent` whose schemas are this PyTorch's."""
        rows = precedent.rows if precedent else {}
        shared = sorted(rows.keys() & set(op_keys()))
        self._precedents = {
            key: rows[key] for key in shared if rows[key].schema.text == schema_of(key).text
        }
        # Rows that another version of the prober found are not resumed.
        self._folder = work / f"rows-{pinned().label}-{_checksum(self._precedents):08x}"
        self._folder.mkdir(parents=True, exist_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.pickle"

    def __getitem__(self, key: str) -> Probed:
        probed: Probed = pickle.loads(self._path(key).read_bytes())
        return probed

    def unfinished(self, keys: list[str]) -> list[str]:
        return [key for key in keys if not self._path(key).exists()]

    def forget(self, keys: list[str]) -> None:
        for key in keys:
            self._path(key).unlink(missing_ok=True)

    def _probe_one(self, samples: Samples, key: str) -> None:
        """After a crash, a worker is given again the overloads that it had finished."""
        if self.unfinished([key]):
            # Tracing repeats the calls that fail, which might poison an accelerator.
            callees = None if accelerators() else partial(self._callee, samples)
            facts = facts_of(key, samples, callees, self._precedents.get(key))
            store(self._path(key), Probed(facts, _own(key, known_incidents())))

    def _callee(self, samples: Samples, key: str) -> Row:
        """A row is the same whichever worker finishes it, unless it needs other instructions."""
        schema = schema_of(key)
        if needs_an_isa(schema) or key not in op_keys():
            return Row(schema)
        self._probe_one(samples, key)
        return Row(schema, self[key].facts)

    def _probe_all(self, keys: list[str], samples: Samples, jobs: int) -> None:
        incidents: list[Incident] = []
        finished = run_tasks(
            partial(self._probe_one, samples), keys, jobs, incidents, _BATCH, _SECONDS
        )
        for _ in tqdm(finished, "Probing", len(keys), disable=None):
            pass
        for key in self.unfinished(keys):
            store(self._path(key), Probed({"missing": [missing.POISONOUS]}, _own(key, incidents)))

    def probe(self, keys: list[str], samples: Samples, jobs: int) -> None:
        def probe_with_bf16(keys: list[str]) -> None:
            pin(replace(pinned(), isa=ISA_OF_BF16))
            self._probe_all(keys, samples, jobs)

        bridge.functions()
        demanding = [key for key in self.unfinished(keys) if needs_an_isa(schema_of(key))]
        if demanding and ISA_OF_BF16 in host_isas():
            run_apart(partial(probe_with_bf16, demanding))
        self._probe_all(self.unfinished(keys), samples, jobs)


def _own(key: str, incidents: list[Incident]) -> list[Incident]:
    return [met for met in incidents if met.line.startswith(f"aten::{key}(")]
