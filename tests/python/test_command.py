"""The tinfer command, as a user runs it. Nothing here needs PyTorch."""

import json
import os
import re
import resource
import select
import subprocess
from pathlib import Path

import pytest

COMMAND = Path(os.environ["TINFER_BUILD_DIR"]) / "src" / "cli" / "tinfer"
CALLS = {
    "add.Tensor(i32[2,3], f32[3], alpha=2)": "f32[2,3]",
    "transpose.int(f32[2,3], 0, 1)": "f32[3,2][1,3]@self",
    'div.Tensor_mode(i64[2], 2, rounding_mode="floor")': "i64[2]",
    "max.dim(f16[4,5], 1, True)": "(f16[4,1], i64[4,1])",
}
CLEAN = "".join(f"{call}\n" for call in CALLS)
NO_RULE = "_sparse_sum(f32[2])"


def run(*arguments, stdin="", **options):
    done = subprocess.run(
        [COMMAND, *arguments], input=stdin.encode(), capture_output=True, timeout=120, **options
    )
    return done.returncode, done.stdout.decode().splitlines(), done.stderr.decode()


def infer(*arguments, **options):
    status, lines, complaints = run("infer", "--rules-only", *arguments, **options)
    assert complaints == ""
    return status, lines


def as_json(*arguments):
    return json.loads(*infer("--json", *arguments)[1])


def test_calls_come_from_arguments_else_the_file_else_standard_input(tmp_path):
    file = tmp_path / "calls with spaces.txt"
    file.write_text("neg(i8[1])\n")
    assert infer("--file", file, *CALLS, stdin="neg(u8[1])") == (0, list(CALLS.values()))
    assert infer("--file", file, stdin="neg(u8[1])") == (0, ["i8[1]"])
    assert infer(stdin="neg(u8[1])") == infer("--file", "-", stdin="neg(u8[1])") == (0, ["u8[1]"])
    assert infer() == (0, [])


SAVED_FORMS = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte order mark": "\ufeff" + CLEAN,
    "byte order mark and comment": "\ufeff# calls\r\n" + CLEAN,
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n \t\n" + CLEAN.replace("\n", "\n\n"),
    "comments": "  # first\n" + CLEAN.replace("\n", "  # é (\n"),
    "spaces": re.sub(r"([(),\[\]=.\n])", r" \t\1 ", CLEAN),
    "no spaces": CLEAN.replace(" ", ""),
    "capitals": CLEAN.upper().replace("FLOOR", "floor"),
    "small letters": CLEAN.lower(),
    "single quotes": CLEAN.replace('"', "'"),
    "trailing commas": CLEAN.replace(")", ",)"),
    "lines across reads": CLEAN.replace("(", "(" + " " * 50_000),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it_gives_the_clean_answers(form):
    assert infer(stdin=SAVED_FORMS[form]) == (0, list(CALLS.values()))


def test_each_bad_call_gets_one_line_and_the_rest_go_on():
    calls = ["mm(f32[2,3], f32[4,5])", "mm(f32[2,3", "\0", NO_RULE, 'neg("\\n")', "neg(f32[2])"]
    status, lines = infer(stdin="\n".join(calls))
    assert status == 1
    assert [line.partition(":")[0] for line in lines] == [
        *["error"] * 3,
        "no rule",
        "error",
        "f32[2]",
    ]
    assert lines[0].startswith("error: aten::mm: ")


def test_a_data_dependent_result_counts_as_one():
    assert infer("nonzero(b8[4,5])") == (0, ["i64[?,2]"])


def test_each_answer_comes_before_the_next_call_is_read():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([COMMAND, "infer"], **pipes) as process:
        for call, result in CALLS.items():
            process.stdin.write(f"{call}\n".encode())
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline().decode() == f"{result}\n"
    assert process.returncode == 0


def test_a_long_result_is_whole():
    pieces = ["f32[]@self", *(f"f32[]+{i}@self" for i in range(1, 5000))]
    assert infer("unbind.int(f32[5000])") == (0, [f"[{', '.join(pieces)}]"])


def test_dtype_only_checks_no_shapes():
    calls = "mm(f64[2,3], f64[4,5])", "max.dim(f16[4], 0)", "split.Tensor(i8[4], 2)"
    assert infer("--dtype-only", *calls) == (0, ["f64", "(f16, i64)", "i8"])
    assert infer("--dtype-only", NO_RULE)[1][0].startswith("no rule: ")
    assert as_json("--dtype-only", calls[1])["dtypes"] == ["f16", "i64"]


@pytest.mark.parametrize("name", ["f64", "float64", "torch.double", "Double"])
def test_default_dtype(name):
    assert infer("--default-dtype", name, "div.Tensor(i32[2], i32[2])") == (0, ["f64[2]"])


def test_explain_names_the_overload_and_its_rules():
    _, [answered, declined] = infer("--explain", "add(i32[2], f32[2])", NO_RULE)
    assert re.fullmatch(r"f32\[2\]  # aten::add.Tensor by rule; dtype .+; shape \w+\(.+", answered)
    assert declined.endswith("  # aten::_sparse_sum")
    explained = as_json("--explain", "add(i32[2], f32[2])")
    assert f"dtype {explained['dtype_rule']}; shape {explained['shape_rule']}" in answered


def test_json_of_a_result():
    assert as_json("transpose.int(f32[2,3]+4, 0, 1)") == {
        "status": "ok",
        "domain": "aten",
        "name": "transpose",
        "overload": "int",
        "source": "rule",
        "result": "f32[3,2][1,3]+4@self",
        "outputs": [
            {"return": 0, "kind": "view", "dtype": "f32", "argument": "self"}
            | {"sizes": [3, 2], "strides": [1, 3], "offset": 4}
        ],
    }
    [huge] = as_json("neg(u8[9007199254740993])")["outputs"]
    assert huge["sizes"] == [huge["storage_bytes"]] == [2**53 + 1]
    assert as_json("nonzero(b8[4,5])")["outputs"][0]["sizes"] == [None, 2]
    assert as_json("is_same_size(f32[2], f32[2])")["outputs"] == [
        {"return": 0, "kind": "value", "dtype": "b8", "value": "True"}
    ]
    assert as_json("broadcast_tensors([f32[2], f32[1]])")["outputs"][1]["item"] == 1


def test_json_of_a_failure_keeps_text_as_text():
    assert as_json('neg(f32[2] "\\)') == {
        "status": "invalid",
        "message": "column 12: expected ',' or ')', got '\"\\)'",
    }
    assert as_json(NO_RULE)["status"] == "no rule"


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


PAST_LIMITS = {
    "line": lambda: "neg(f32[2])" + "x" * 100_000_000,
    "rank": lambda: "neg(f32[" + "1," * 8_000_000 + "])",
    "nesting": lambda: "neg(" + "[" * 16_000_000,
    "list": lambda: "cat([" + "f32[]," * 2_000_000 + "])",
    "lists in a list": lambda: "neg([" + "[1,1,1,1,1,1]," * 1_100_000 + "])",
    "outputs": lambda: "unbind.int(f32[1000000000000])",
    "digits": lambda: "neg(f32[" + "9" * 16_000_000 + "])",
}


@pytest.mark.memory_cap
@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_past_a_limit_the_refusal_is_short_and_takes_little_memory(limit):
    text = PAST_LIMITS[limit]() + "\nneg(f32[2])"
    status, [refusal, after] = infer(stdin=text, preexec_fn=cap_memory)
    assert (status, after) == (1, "f32[2]")
    assert re.fullmatch(r"error: .{,80}(limit of \d+|64 bits).{,30}", refusal)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "usage: tinfer COMMAND"),
        (["infre"], "there is no command 'infre'"),
        (["--frob"], "--frob"),
        (["infer", "--frob"], "--frob"),
        (["infer", "--file"], "requires an argument"),
        (["infer", "--file", "no/such/file"], "cannot open no/such/file: No such file"),
        (["infer", "--file", "."], "cannot read .: Is a directory"),
        (["infer", "--default-dtype", "i32"], "must be f16, bf16, f32 or f64, not 'i32'"),
        (["ops", "a", "b"], "one pattern"),
        (["dtype", "f32", "f64"], "one name"),
    ],
)
def test_wrong_usage_exits_with_2(arguments, words):
    status, lines, complaints = run(*arguments)
    assert (status, lines) == (2, [])
    assert words in complaints


def test_a_full_disk_is_reported():
    with open("/dev/full", "w") as full:
        done = subprocess.run([COMMAND, "infer", *CALLS], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert b"cannot write the output" in done.stderr


@pytest.mark.parametrize("command", [[], ["infer"], ["ops"], ["dtype"]])
def test_help_and_version(command):
    status, lines, _ = run(*command, "--help")
    assert status == 0 and lines[0].startswith(" ".join(["usage: tinfer", *command]))
    status, [line], _ = run(*command, "--version")
    assert status == 0 and re.fullmatch(r"tinfer [\d.]+ \(typing table of PyTorch [\d.]+\)", line)


def schemas(*arguments):
    return [line for line in run("ops", *arguments)[1] if not line.startswith(" ")]


def test_ops_shows_schemas_and_rules():
    status, lines, _ = run("ops", "aten::mm.ou[t]")
    assert status == 0
    assert lines[0] == "aten::mm.out(Tensor self, Tensor mat2, *, Tensor(a!) out) -> Tensor(a!)"
    assert {"dtype", "shape"} <= {line.split()[0] for line in lines[1:]}
    assert len(schemas("aten::*")) == 3101
    assert schemas("torch.ops.aten.mm.out") == schemas("aten.mm.out") == lines[:1]
    assert schemas("relu.default") == ["aten::relu(Tensor self) -> Tensor"]
    assert set(schemas("bmm*")) < set(schemas("bmm"))
    assert run("ops", "nothing at all") == (1, [], "tinfer: no operator matches 'nothing at all'\n")


def test_ops_stats_add_up():
    listing = "\n".join(run("ops", "aten::*")[1])
    first, *sections = "\n".join(run("ops", "--stats", "aten::*")[1]).split("\n\n")
    assert first == "3101 overloads"
    for section, label in zip(sections, ["dtype", "shape", "no rule"], strict=True):
        total, *counts = (int(line.split()[0]) for line in section.splitlines())
        assert total == sum(counts) == listing.count(f"\n  {label} ")
        assert counts == sorted(counts, reverse=True)


def test_dtype_shows_the_table_or_one():
    table = run("dtype")[1]
    assert len(table) == 49
    assert table[7].split()[:5] == ["f32", "float32", "Float", "FLOAT", "32"]
    assert run("dtype", "Long") == run("dtype", "torch.int64")
    facts = {line[:15].strip(): line[15:] for line in run("dtype", "u64")[1]}
    assert (facts["max"], facts["jit scalar"], facts["mantissa bits"]) == (str(2**64 - 1), "-", "-")
    assert "eps            0.0009765625" in run("dtype", "half")[1]
    assert run("dtype", "f33")[:2] == (1, [])


def test_a_target_chooses_the_answer():
    call = "conv3d(f32[2,8,4,6,6][1152,1,288,48,8], f32[16,8,1,1,1])"
    assert infer("--target", "cpu,threads=1", call) == (0, ["f32[2,16,4,6,6]"])
    assert infer("--target=cpu,threads=2", call) == (0, ["f32[2,16,4,6,6][2304,1,576,96,16]"])


def test_an_unknown_target_or_release_is_told_once():
    status, lines, complaints = run("infer", "--target", "abacus", "neg(f32[2])")
    assert (status, lines) == (2, [])
    assert "cpu-2.13" in complaints

    status, lines, complaints = run("infer", "--target", "cpu-2.98", "neg(i8[2])", "neg(u8[2])")
    assert (status, lines) == (0, ["i8[2]", "u8[2]"])
    assert complaints.count("\n") == complaints.count("prober") == 1


def test_custom_operators_come_from_files(tmp_path):
    first, second = tmp_path / "first.ops", tmp_path / "second.ops"
    listed = ["my::f(Tensor x) -> Tensor", "  dtype    float(x)", "  shape    unary(x)"]
    first.write_text("\n".join(listed))
    second.write_text("my::g(Tensor x, Stream s) -> Tensor\ndtype b8\nshape unary(x)\n")
    calls = "my::f(i8[2])", "torch.ops.my.g.default(f32[n], <torch.Stream>)"

    assert infer("--register", first, "--register", second, *calls) == (0, ["f32[2]", "b8[n]"])
    assert run("ops", "--register", first, "my::") == (0, listed, "")
    for path, words in (first, "line 1: my::f is already"), (tmp_path, "directory"):
        status, lines, complaints = run("infer", "--register", first, "--register", path, *calls)
        assert (status, lines) == (2, [])
        assert f"{path}: " in complaints
        assert words in complaints


def test_json_tells_eagers_exception_and_the_tables_condition():
    assert as_json("select.int(f32[2], 0, 5)")["exception"] == "IndexError"
    assert as_json("bitwise_not(f32[2])")["exception"] == "NotImplementedError"
    assert "exception" not in as_json(NO_RULE) | as_json("neg(f33[2])") | as_json("neg(f32[2])")
    assert "mat2" in as_json("--explain", "mm(f32[2,2], f64[2,2])")["condition"]


def test_json_tells_a_device_that_is_not_the_cpu():
    assert as_json("t(f32[2,3]cuda:1)")["outputs"][0]["device"] == "cuda:1"


def test_a_choice_follows_the_hints_and_is_listed_as_a_guard():
    hints = ["--hint", "n=1", "--hint= k = 7 ", '--hint="rows in all"=7', "--hint=n=1"]
    answer = as_json(*hints, 'addmm(f32[n], f32[2,k], f32["rows in all",5])')
    assert answer["result"] == "f32[2,5]"
    assert sorted(answer["assumptions"]) == ['k == "rows in all"', "n == 1"]
    assert answer["guards"] == ["n == 1"]
    assert as_json("squeeze(f32[n])")["guesses"] == ["n != 1"]
    assert infer("--explain", *hints, "squeeze(f32[k])")[1][0].endswith("assuming k != 1 (guard)")
    assert infer("--hint", "n=0", "amax(f32[n], [0])")[1][0].startswith("error: ")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--hint", "n"], "NAME=SIZE"),
        (["--hint", "n="], "NAME=SIZE"),
        (["--hint", "n=-1"], "0 or more"),
        (["--hint", "n=2.5"], "whole number"),
        (["--hint", "n=99999999999999999999"], "whole number"),
        (["--hint", f"n={2**60}"], "bounds"),
        (["--hint", "=3"], "name"),
        (["--hint", "n+1=3"], "name"),
        (["--hint", "n=3", "--hint", "n=4"], "already"),
        (["--assume", "n"], "expected"),
        (["--assume", "n > 3", "--assume", "n < 3"], "cannot hold"),
        (["--assume", "n > 3", "--hint", "n=2"], "hints"),
    ],
)
def test_a_bad_hint_or_assumption_is_wrong_usage(options, cause):
    status, lines, complaints = run("infer", *options, "neg(f32[n])")
    assert (status, lines) == (2, [])
    assert cause in complaints


def test_what_is_given_holds_for_each_line_and_the_rest_only_when_kept():
    calls = ["mm(f32[min(n,9),k], f32[4,2])", "mm(f32[min(n,9),k], f32[5,2])"]
    assert infer("--assume", "n <= 5", *calls) == (0, ["f32[n,2]"] * 2)
    status, lines = infer("--assume", "n <= 5", "--keep-symbols", *calls)
    assert (status, lines[0], lines[1][:6]) == (1, "f32[n,2]", "error:")


def test_kept_symbols_name_what_depends_on_contents_and_are_listed_once():
    calls = ["masked_select(f32[n], b8[n])", "narrow(f32[unk0], 0, 0, 3)", "neg(f32[unk0])"]
    answers = [json.loads(line) for line in infer("--keep-symbols", "--json", *calls)[1]]
    assert [answer["result"] for answer in answers] == ["f32[unk0]", "f32[3]@self", "f32[unk0]"]
    assert answers[0]["bounds"] == ["0 <= unk0", "unk0 <= n"]
    assert [answer.get("assumptions") for answer in answers[1:]] == [["3 <= unk0"], None]
    assert infer(calls[0]) == (0, ["f32[?]"])
