"""The Python package as pip installs it: in a fresh environment, with the sources and the build
folder gone, and none of the project's variables set."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import torch
from repositories import copy_of_the_working_tree

from tinfer.tables.table_files import read_table

# Optimising would take minutes.
QUICK = ["-Doptimization=0", "-Db_ndebug=false"]
INFER = "import tinfer, torch; print(tinfer.infer('mm', torch.ones(2, 3), torch.ones(3, 4)).shape)"
NO_RULE = "_test_string_default(f32[2])"


class Environment:
    """A virtual environment, which may borrow this one's packages, since tests have no network."""

    def __init__(self, folder, wheel, borrows=True):
        self.folder = folder
        venv.create(folder / "venv", symlinks=True)
        self.python = folder / "venv/bin/python"
        pip("--python", self.python, "install", "--no-index", "--no-deps", wheel)
        self.site = Path(sysconfig.get_path("platlib", "venv", {"platbase": folder / "venv"}))
        if borrows:
            (self.site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(self, program, *arguments, status=0, **options):
        variables = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        line = [self.folder / "venv/bin" / program, *map(str, arguments)]
        done = subprocess.run(
            line, cwd=self.folder, env=variables, capture_output=True, text=True, **options
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def import_error(self, module):
        last = self.run("python", "-c", f"import {module}", status=1).stderr.splitlines()[-1]
        assert last.startswith("ImportError: ")
        return last


def pip(*arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if "TINFER" not in name}
    environment.pop("PYTHONPATH", None)
    environment["PATH"] += os.pathsep + str(Path(sys.executable).parent)
    line = [sys.executable, "-m", "pip", "--no-cache-dir", "--disable-pip-version-check"]
    done = subprocess.run([*line, *arguments], env=environment | variables, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def built_wheel(folder, *options):
    repository = copy_of_the_working_tree(folder / "tinfer")
    settings = [f"--config-settings=setup-args={option}" for option in [*QUICK, *options]]
    settings.append("--config-settings=build-dir=build")  # so that ccache sees the same commands
    alone = ["--no-index", "--no-deps", "--no-build-isolation", f"--wheel-dir={folder}"]
    pip("wheel", *alone, *settings, f"git+{repository.as_uri()}")
    shutil.rmtree(repository)
    [wheel] = folder.glob("tinfer-*.whl")
    return wheel


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return built_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("installed"), wheel)


def test_infer_the_device_and_onnx_work(installed):
    model = '<opset_import: ["" : 18]> g (float[2,3] x) => (y) { y = Transpose(x) }'
    program = f"""{INFER}
import onnx.parser, tinfer.backend, tinfer.onnx
print(torch.ones(2, device="delayed").sum().item())
print(tinfer.onnx.value_types(onnx.parser.parse_model({model!r}))["y"])
print(*{{line.split()[-1] for line in open("/proc/self/maps") if "libtinfer" in line}})
"""
    *answers, libraries = installed.run("python", "-c", program).stdout.splitlines()
    assert answers == ["(2, 4)", "2.0", "f32[3,2]"]
    assert {Path(library).parent for library in libraries.split()} == {installed.site / "tinfer"}


def test_the_command_is_installed_with_its_fallback(installed):
    done = installed.run("tinfer", "infer", input=f"add(i32[2,3], f32[3])\n{NO_RULE}\n")
    assert (done.stdout, done.stderr) == ("f32[2,3]\nf32[2]@dummy\n", "")


def test_the_prober_makes_and_checks_a_table(installed):
    installed.run("python", "-m", "tinfer.prober", "neg.", "--work", "work", "--jobs", 2)
    [path] = installed.folder.glob("cpu-*.table")
    row = read_table(path).rows["neg"]
    assert (row.lines("dtype"), row.lines("checked")) == (["self"], [""])
    assert (installed.site / "tinfer/source/include/uthash.h").is_file()


def test_another_pytorch_is_named_before_anything_is_loaded(wheel, tmp_path):
    environment = Environment(tmp_path, wheel, borrows=False)
    (environment.site / "torch").mkdir()
    (environment.site / "torch/__init__.py").write_text("raise SystemExit('it was imported')")
    (environment.site / "torch/version.py").write_text("__version__ = '2.99.0+cpu'")
    complaint = f"built for {torch.__version__.partition('+')[0]}, and this is 2.99.0"
    assert complaint in environment.import_error("tinfer.extension")
    assert complaint in environment.run("tinfer", "infer", NO_RULE, status=1).stderr


def test_without_pytorch_the_rest_works(wheel, tmp_path):
    environment = Environment(tmp_path, wheel, borrows=False)
    assert environment.run("tinfer", "infer", "neg(f32[2])").stdout == "f32[2]\n"
    assert "needs PyTorch" in environment.import_error("tinfer.extension")


def test_a_wheel_that_was_built_without_pytorch_says_how_to_get_that_part(tmp_path):
    """That is how pip's build isolation leaves it."""
    environment = Environment(tmp_path, built_wheel(tmp_path, "-Dtorch=disabled"))
    assert "--no-build-isolation" in environment.import_error("tinfer.backend")
    assert "--no-build-isolation" in environment.run("python", "-c", INFER, status=1).stderr
    assert environment.run("tinfer", "infer", "neg(f32[2])").stdout == "f32[2]\n"
