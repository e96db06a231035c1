"""The examples of the README and of docs/, by the language of their code blocks.

console  each `$ tinfer ...` or `$ scripts/tinfer ...` prints the lines below it; `...` is any text
c        a block with a `main` is compiled and run, and prints the `text` block that comes next
python   a page's blocks run as one program
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["TINFER_BUILD_DIR"]).resolve()
PAGES = {
    page.name: re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
}


def commands():
    for page, blocks in PAGES.items():
        text = "".join(code for language, code in blocks if language == "console")
        for command, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
            if re.search(r"(^|\| )(scripts/)?tinfer ", command):
                yield pytest.param(command, output, id=f"{page}: {command}")


def c_programs():
    for page, blocks in PAGES.items():
        for (language, code), after in zip(blocks, [*blocks[1:], ("", "")], strict=False):
            if language == "c" and "int main(" in code:
                yield pytest.param(code, after[1] if after[0] == "text" else "...", id=page)


def python_programs():
    for page, blocks in PAGES.items():
        if program := "".join(code for language, code in blocks if language == "python"):
            yield pytest.param(program, id=page)


def assert_shows(printed, shown):
    pattern = ".*".join(map(re.escape, shown.strip().split("...")))
    assert re.fullmatch(pattern, printed.strip(), re.S), printed


@pytest.mark.parametrize(("command", "shown"), list(commands()))
def test_command(command, shown, tmp_path):
    path = f"{BUILD}/src/cli:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", command.replace("scripts/tinfer", "tinfer")],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert_shows(done.stdout + done.stderr, shown)


@pytest.mark.parametrize(("program", "shown"), list(c_programs()))
def test_c_program(program, shown, tmp_path):
    (tmp_path / "example.c").write_text(program)
    libraries = [*BUILD.glob("**/libtinfer-onnx.so"), BUILD / "libtinfer.so"]
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
    flags += [f"-Wl,-rpath,{library.parent}" for library in libraries]
    subprocess.check_call(["cc", "example.c", *flags, *libraries], cwd=tmp_path)
    assert_shows(subprocess.check_output(["./a.out"], cwd=tmp_path, text=True), shown)


@pytest.mark.parametrize("program", list(python_programs()))
def test_python_program(program, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python"), "TINFER_BUILD_DIR": str(BUILD)}
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment)
    assert done.returncode == 0


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    path = ROOT / page if page == "README.md" else ROOT / "docs" / page
    prose = re.sub(r"```.*?```|`[^`]*`", "", path.read_text(), flags=re.S)
    targets = re.findall(r"\]\(([^):#]+)[)#]", prose)
    assert [target for target in targets if not (path.parent / target).exists()] == []
