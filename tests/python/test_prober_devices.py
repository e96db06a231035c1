"""The prober's commands on another device: a stand-in that fails late and stays failed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tinfer.prober.building import default_work_folder
from tinfer.prober.samples import Samples
from tinfer.prober.target import Target
from tinfer.tables.table_files import read_table

DEVICE = ("--device", "ipu", "--import", "stand_in_device")
OPS = ("abs.", "neg.", "sin.", "index_select.")


class Prober:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "log"
        paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
        self.environment = os.environ | {
            "PYTHONPATH": paths,
            "STAND_IN_LOG": str(self.log),
            "TINFER_PROBE_WORK": str(folder / "work"),
        }

    def __call__(self, command, *arguments, status=0, **variables):
        """Gives the output, and leaves in `workers` the processes that opened the device."""
        self.log.write_text("")
        line = [sys.executable, "-m", f"tinfer.prober{command}", *DEVICE, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(line, env=self.environment | variables, **pipes) as process:
            output, self.errors = process.communicate()
        assert process.returncode == status, output + self.errors
        self.pid, self.workers = process.pid, [*map(int, self.log.read_text().split())]
        return output


@pytest.fixture(scope="module")
def prober(tmp_path_factory):
    prober = Prober(tmp_path_factory.mktemp("device"))
    # Capturing takes seconds, and the stand-in would make the same calls as the CPU.
    Samples(keys=[op.rstrip(".") for op in OPS])
    (prober.folder / "work").mkdir()
    for captures in default_work_folder().glob(f"opinfo-*{Target().label}"):
        for name in (captures.name, captures.name.replace("-cpu,", "-ipu,")):
            (prober.folder / "work" / name).symlink_to(captures)
    return prober


@pytest.fixture(scope="module")
def table(prober):
    path = prober.folder / "made.table"
    assert "2 of 4 rows are finished" in prober("", *OPS, "--shard", "1/2", "--table", path)
    assert not path.exists()
    first = {row: row.stat().st_mtime_ns for row in prober.folder.glob("work/rows-*/*")}
    prober("", *OPS, "--resume", "--table", path, "--jobs", 2)
    assert len(first) == 2 and first == {row: row.stat().st_mtime_ns for row in first}
    assert prober.workers and prober.pid not in prober.workers
    return read_table(path)


def test_a_table_tells_what_the_device_does(table):
    assert (table.device, table.notes) == ("ipu", [("hardware", "Stand-in 1")])
    assert "f64" in " ".join(table.rows["neg"].lines("no-kernel"))
    assert table.rows["neg"].lines("checked") == [""]


def test_a_kernel_that_poisons_the_device_teaches_nothing(table):
    assert table.rows["abs"].lines("dtype") == ["real(self)"]
    assert not {"invalid", "erratic"} & table.rows["abs"].facts.keys()
    assert "i16" not in table.rows["abs"].text
    assert table.rows["index_select"].lines("dtype") == ["self"]


def test_the_call_that_poisoned_the_device_is_blamed(prober, table):
    incidents = (prober.folder / "work/reports/incidents.calls").read_text().splitlines()
    assert incidents and all("# poison: stand-in error" in line for line in incidents)
    assert all(line.startswith(("aten::abs(i16", "aten::index_select(")) for line in incidents)


def test_the_fuzzer_takes_the_table_that_was_built_in(prober, table):
    [build] = prober.folder.glob("work/library-*/*/build.ninja")
    output = prober(".fuzz", "neg.", "sin.", TINFER_BUILD_DIR=str(build.parent))
    assert "# 2 overloads: " in output


def test_the_fuzzer_refuses_a_device_that_has_no_table(prober):
    prober(".fuzz", "neg.", status=2)
    assert "ipu" in prober.errors.splitlines()[-1]


def test_a_worker_lives_until_it_is_poisoned(prober, table):
    calls = ["sin(f32[1])", "abs(i16[2]{1,2})", *(f"sin(f32[{size}])" for size in range(2, 60))]
    answers = [line.partition(" -> ")[2] for line in prober(".eager", *calls).splitlines()]
    assert answers[1].startswith("poison: stand-in error")
    assert [answers[0], *answers[2:]] == [f"f32[{size}]" for size in range(1, 60)]
    # One sees that the device is there, one is poisoned, one finds by whom, and one goes on.
    assert len(prober.workers) == 4


def test_the_device_is_compared_with_the_cpu(prober):
    output = prober(".devices", "neg.", "--count", 100)
    assert "aten::neg(f64[]) -> f64[]  # false error; ipu: error" in output.replace("[2]", "[]")


def test_the_recorder_prints_each_call_on_the_device_once(prober):
    script = prober.folder / "script.py"
    script.write_text(
        "import sys, torch\n"
        "x = torch.ones(int(sys.argv[1]), 3, device='meta')\n"
        "print(x.t(), x.t() * torch.ones(()))\n"
    )
    assert prober(".record", "--device", "meta", script, 2).splitlines()[1:] == [
        "aten::t(f32[2,3]) -> f32[3,2][1,3]@self",
        "aten::mul.Tensor(f32[3,2][1,3], f32[]cpu) -> f32[3,2][1,3]",
    ]


def test_a_device_that_is_not_there_is_refused(prober):
    prober(".eager", "--device", "abacus", "neg(f32[1])", status=2)
    assert "cannot use the device 'abacus'" in prober.errors
