"""tinfer onnx, as a user runs it."""

import json
import os
import resource
import subprocess
from pathlib import Path

import onnx
import pytest
from onnx_examples import SEEDS, model_of

COMMAND = Path(os.environ["TINFER_BUILD_DIR"]).resolve() / "src" / "cli" / "tinfer"
WINDOWS = SEEDS / "windows.onnx"


def run(*arguments, **options):
    done = subprocess.run([COMMAND, *arguments], capture_output=True, timeout=120, **options)
    return done.returncode, done.stdout.decode().splitlines(), done.stderr.decode()


def saved(tmp_path, text):
    onnx.save(model_of(text), tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def test_a_line_for_each_value():
    status, lines, complaints = run("onnx", SEEDS / "containers.onnx")
    assert (status, "warning" in complaints) == (0, False)
    assert lines[0] == "x\tf32[n,3]"
    assert {"parts\ti64[2]", "pieces\t[f32[n,1], f32[n,2]]", 'boxed\t("optional", f32[n,2])'} < set(
        lines
    )
    assert run("onnx", "-", input=(SEEDS / "containers.onnx").read_bytes())[1] == lines


def test_a_model_passes_through_a_pipe(tmp_path):
    run("onnx", WINDOWS, "-o", tmp_path / "typed.onnx")
    piped = subprocess.check_output([COMMAND, "onnx", "-", "-o", "-"], input=WINDOWS.read_bytes())
    assert piped == (tmp_path / "typed.onnx").read_bytes()


def test_dims():
    status, lines, _ = run("onnx", WINDOWS, "--dim", "batch=2", "--dim= height = 8 ")
    assert (status, lines[0]) == (0, "x\tf32[2,8,width,4]")
    assert "windows\tf32[4*((width+6)//7),49,4]" in lines


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "one model"),
        ([WINDOWS, WINDOWS], "one model"),
        (["missing.onnx"], "cannot open missing.onnx"),
        ([SEEDS], "cannot read"),
        ([__file__], "no ONNX model"),
        ([WINDOWS, "--dim", "batch"], "NAME=SIZE"),
        ([WINDOWS, "--dim", "batch=2x"], "NAME=SIZE"),
        ([WINDOWS, "--dim", "batch=-2"], "negative"),
        ([WINDOWS, "--dim", "bach=2"], 'size named "bach"'),
        ([WINDOWS, "--dim", "batch=2", "--dim", "batch=3"], "more than once"),
        ([WINDOWS, "--assume", "bach >= 1"], 'size named "bach"'),
        ([WINDOWS, "--assume", "batch"], "expected one of == != <"),
        ([WINDOWS, "--assume", "batch >= 1", "--dim", "batch=0"], "cannot hold"),
        ([WINDOWS, "--assume", "batch > 2", "--assume", "batch == 2"], "cannot hold"),
        ([WINDOWS, "--input", "x"], "NAME=TYPE"),
        ([WINDOWS, "--input", "y=f32[2]"], 'no input named "y"'),
        ([WINDOWS, "--input", "x=f32[2"], 'the type "f32[2"'),
        ([WINDOWS, "--input", "x=[2,3]"], "no type of ONNX's"),
        ([WINDOWS, "--input", "x=f32[2]", "--input", "x=f32[3]"], "more than one type"),
        ([WINDOWS, "--json", "-o", "-"], "standard output"),
    ],
)
def test_trouble(arguments, words):
    status, lines, complaints = run("onnx", *arguments)
    assert (status, lines) == (2, [])
    assert words in complaints


def test_assumptions(tmp_path):
    path = saved(
        tmp_path,
        """g (float[seq] x, float[512] table, float[other] y) => (float[?] z)
           <int64[1] zero = {0}> {
            seq = Shape(x) rows = Slice(table, zero, seq) sum = Add(x, rows) z = Add(sum, y) }""",
    )
    lines = run("onnx", "--assumptions", path)[1]
    assert lines[-2:] == ["z\tf32[max(other,seq)*min(other,seq,1)]", "# assuming seq <= 512"]
    lines = run("onnx", "--assumptions", "--assume", "other >= 2", path)[1]
    assert lines[-5:-3] == ["z\tf32[other]", "# assuming 2 <= other"]


def test_a_name_cannot_break_its_line(tmp_path):
    model = model_of("g (float[2] x) => () {}")
    model.graph.input[0].name = "a\tb\nc"
    assert run("onnx", "-", input=model.SerializeToString())[1] == ['"a\\tb\\nc"\tf32[2]']


def test_an_unknown_operator_is_a_warning():
    status, lines, complaints = run("onnx", SEEDS / "functions.onnx")
    assert (status, lines[-1], complaints.count("warning")) == (0, "unknown\t?[*]", 1)


def test_output(tmp_path):
    target, link = tmp_path / "out.onnx", tmp_path / "link.onnx"
    assert run("onnx", WINDOWS, "-o", target)[0] == 0
    onnx.checker.check_model(target, full_check=True)
    written = target.read_bytes()
    target.write_bytes(WINDOWS.read_bytes())
    target.chmod(0o640)
    link.symlink_to(target)
    assert run("onnx", "--output", link, link)[0] == 0
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (written, 0o640)
    assert link.is_symlink()


def test_a_failure_leaves_the_output_as_it_was(tmp_path):
    path = saved(tmp_path, "g (float[2] x, float[3] y) => (float[?] z) { z = Add(x, y) }")
    target = tmp_path / "out.onnx"
    target.write_text("old")
    status, lines, complaints = run("onnx", path, "-o", target)
    assert (status, lines[-1]) == (1, "z\tf32[?]")
    assert "f32[2], f32[3]" in complaints

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    status, _, complaints = run("onnx", WINDOWS, "-o", target, preexec_fn=limit_files)
    assert (status, "cannot write" in complaints) == (2, True)
    assert run("onnx", WINDOWS, "-o", tmp_path / "no" / "folder.onnx")[0] == 2
    assert (target.read_text(), sorted(tmp_path.iterdir())) == ("old", [path, target])


def test_ops_lists_every_schema():
    headings = [line for line in run("ops", "onnx")[1] if not line.startswith(" ")]
    listed = {heading.split("(")[0] for heading in headings}
    assert listed >= {
        f"{schema.domain or 'ai.onnx'}::{schema.name}-{schema.since_version}"
        for schema in onnx.defs.get_all_schemas_with_history()
    }
    assert run("ops", "ai.onnx::Celu")[1] == [
        "ai.onnx::Celu-12(T X, *, float alpha=1.0) -> T Y",
        "  T        f32",
        "  tag      function",
        "  tag      context_dependent",
        "  shape    onnx_same($0)",
    ]


STALE = "g (float[batch,4] x) => (float[1,4] y) { y = Relu(x) }"


def test_a_stale_type_is_replaced_unless_that_is_refused(tmp_path):
    path, target = saved(tmp_path, STALE), tmp_path / "out.onnx"
    assert (run("onnx", "--strict", path, "-o", target)[0], target.exists()) == (1, False)
    assert run("onnx", "--strict", "--ignore-declared", path)[::2] == (
        0,
        "tinfer: 2 of 2 values are known\n",
    )
    status, lines, complaints = run("onnx", path, "-o", target, "--input", " x = f16[2,n] ")
    assert (status, lines, "stale" in complaints) == (0, ["x\tf16[2,n]", "y\tf16[2,n]"], True)
    assert run("onnx", "--strict", target)[:2] == (0, lines)


HIDDEN = """g (float[n] x, int64[2] to) => () {
    [odd] a = local.Odd(x) b = Add(a, x) c = Shape(b) d = Reshape(x, c)
    e = Reshape(x, to) f = Shape(e) g = ConstantOfShape(f) h = Neg(x) }"""


def test_the_summary_names_the_nodes_at_fault(tmp_path):
    assert run("onnx", saved(tmp_path, HIDDEN))[2].splitlines()[1:] == [
        "tinfer: 4 of 10 values are known",
        'tinfer:   4 hidden by the "Odd" node "odd"',
        'tinfer:   2 hidden by the "Reshape" node that gives "e"',
    ]


def test_json(tmp_path):
    status, lines, _ = run("onnx", "--json", "--assume=n > 1", saved(tmp_path, HIDDEN))
    found = json.loads(*lines)
    assert (status, found["assumptions"], found["notes"][0]["level"]) == (0, ["2 <= n"], "warning")
    assert found["values"][1:3] == [
        {"name": "to", "type": "i64[2]", "dtype": "i64", "sizes": [2], "known": True},
        {"name": "a", "type": "?[*]", "dtype": None, "sizes": None, "known": False},
    ]
    assert found["values"][0]["sizes"] == ["n"]
    assert found["summary"]["faults"][0] == {
        "node": "odd",
        "op_type": "Odd",
        "value": "a",
        "hides": 4,
    }
