"""Installing as users do, and using what was installed once the source is gone."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from repositories import ROOT, copy_of_the_working_tree

BUILD = Path(os.environ["TINFER_BUILD_DIR"])
EXAMPLE = ROOT / "examples" / "infer.c"
FIRST_LINE = "f32[2,3]: torch.float32, rank 2, 24 bytes\n"
# Each further build would take minutes with libtorch and with optimisation.
QUICK = ["-Dtorch=disabled", "-Dtests=disabled", "-Doptimization=0"]


def run(*command, cwd=None, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "TINFER_BUILD_DIR"}
    paths = environment.get("PYTHONPATH", "").split(":")
    environment["PYTHONPATH"] = ":".join(p for p in paths if Path(p).resolve() != ROOT / "python")
    for name, value in variables.items():
        environment[name] = ":".join(filter(None, [str(value), environment.get(name)]))
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return copy_of_the_working_tree(tmp_path_factory.mktemp("repository") / "tinfer")


def source_from_archive(repository, folder):
    run("meson", "setup", *QUICK, folder / "packing", repository)
    run("meson", "dist", "--no-tests", "--formats=gztar", "-C", folder / "packing")
    [archive] = folder.glob("packing/meson-dist/*.tar.gz")
    run("tar", "xf", archive, cwd=folder)
    return folder / archive.name.removesuffix(".tar.gz")


def source_from_git(repository, folder):
    run("git", "clone", repository.as_uri(), "clone", cwd=folder)
    return folder / "clone"


@pytest.fixture(scope="module", params=[source_from_archive, source_from_git])
def prefix(request, repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    source = request.param(repository, folder)
    run("meson", "setup", *QUICK, "--libdir=lib", f"--prefix={folder}/prefix", "build", cwd=source)
    run("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(source)
    return folder / "prefix"


def pkg_config(prefix, *arguments):
    return shlex.split(run("pkg-config", *arguments, PKG_CONFIG_PATH=prefix / "lib" / "pkgconfig"))


def test_the_command_runs(prefix):
    assert run(prefix / "bin" / "tinfer", "infer", "add(i32[2,3], f32[3])") == "f32[2,3]\n"


def test_pkg_config_links_the_shared_library(prefix, tmp_path):
    run("cc", EXAMPLE, *pkg_config(prefix, "--cflags", "--libs", "tinfer"), cwd=tmp_path)
    assert "[libtinfer.so.0]" in run("readelf", "--dynamic", tmp_path / "a.out")
    assert run(tmp_path / "a.out", LD_LIBRARY_PATH=prefix / "lib").startswith(FIRST_LINE)


def test_pkg_config_links_the_archive_beside_a_programs_own_names(prefix, tmp_path):
    (tmp_path / "own.c").write_text("int unary, binary, read_value, aten_table;\n")
    flags = pkg_config(prefix, "--cflags", "--libs", "--static", "tinfer")
    run("cc", "-static", EXAMPLE, "own.c", *flags, cwd=tmp_path)
    assert run(tmp_path / "a.out").startswith(FIRST_LINE)


def test_only_the_parts_that_were_built_are_installed(prefix):
    assert pkg_config(prefix, "--libs-only-l", "tinfer-onnx") == ["-ltinfer-onnx", "-ltinfer"]
    assert not list(prefix.rglob("*torch*"))


def test_cmake_finds_a_prefix_that_has_moved(prefix, tmp_path):
    shutil.copytree(prefix, tmp_path / "moved", symlinks=True)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(tinfer 0.1 REQUIRED COMPONENTS onnx)
        foreach(library tinfer static onnx)
          add_executable(with_${{library}} "{EXAMPLE}")
          target_link_libraries(with_${{library}} tinfer::${{library}})
        endforeach()
        find_package(tinfer QUIET COMPONENTS torch)
        if(tinfer_FOUND)
          message(FATAL_ERROR "a component was found that was not built")
        endif()
    """)
    run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={tmp_path}/moved", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert str(prefix) not in (tmp_path / "build" / "build.ninja").read_text()
    for library in ("tinfer", "static", "onnx"):
        assert run(tmp_path / "build" / f"with_{library}").startswith(FIRST_LINE)


def test_meson_takes_it_as_a_subproject(repository, tmp_path):
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects" / "tinfer.wrap").write_text(
        f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = main\n"
        "[provide]\ndependency_names = tinfer\n"
    )
    (tmp_path / "meson.build").write_text(
        f"project('user', 'c')\nexecutable('user', '{EXAMPLE}', dependencies: dependency('tinfer'))"
    )
    options = ["-Ddebug=false", "-Dtinfer:torch=disabled", "-Dtinfer:onnx=disabled"]
    run("meson", "setup", "--force-fallback-for=tinfer", *options, "build", cwd=tmp_path)
    run("ninja", "-C", "build", "user", cwd=tmp_path)
    assert run(tmp_path / "build" / "user").startswith(FIRST_LINE)


@pytest.mark.parametrize("library", ["libtinfer", "libtinfer-onnx", "libtinfer-torch"])
def test_a_library_exports_tinfer_names_alone(library):
    [shared] = BUILD.rglob(f"{library}.so")
    listings = [run("nm", "--dynamic", "--defined-only", "-j", shared)]
    listings += [run("nm", "-g", "--defined-only", "-j", a) for a in BUILD.rglob(f"{library}.a")]
    headers = " ".join(header.read_text() for header in ROOT.glob("include/tinfer/*"))
    declared = set(re.findall(r"\b(tinfer_\w+)\(", headers))
    for listing in listings:
        exported = {name for name in listing.split() if not re.match("_ZNK?6tinfer", name)}
        assert exported and exported <= declared


@pytest.mark.parametrize(
    "compiler", ["gcc -xc -std=c11", "clang -xc -std=c11", "g++ -xc++ -std=c++11", "clang++ -xc++"]
)
def test_each_header_compiles_alone(compiler, tmp_path):
    for header in ROOT.glob("include/tinfer/*.h"):
        (tmp_path / header.stem).write_text(f"#include <tinfer/{header.name}>\n")
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", "-fsyntax-only"]
    assert run(*compiler.split(), *flags, f"-I{ROOT}/include", *tmp_path.iterdir()) == ""
