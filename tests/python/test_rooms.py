"""Each folder uses only those above it in the table of docs/architecture.md."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["TINFER_BUILD_DIR"])
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()
ROOMS = re.findall(r"^\| `((?:include|src|bench)[\w/]*)` \|", ARCHITECTURE, re.MULTILINE)


def room_of(path):
    """`path` is relative to the root or, for generated code, to the build folder."""
    return next(room for room in ROOMS if path.is_relative_to(room))


def sources(root, folders):
    for folder in folders:
        for path in (root / folder).rglob("*"):
            if path.suffix in (".c", ".h", ".cpp", ".hpp"):
                yield path.relative_to(root), path


def reaches_down(user, used):
    return ROOMS.index(used) > ROOMS.index(user)


def test_includes_point_only_upwards():
    generated = dict(sources(BUILD, ["src"]))
    files = dict(sources(ROOT, ["include", "src", "bench"])) | generated
    generated_by_name = {path.name: path for path in generated}
    assert Path("src/infer/aten_entries.c") in generated
    wrong = []
    for path, found in files.items():
        for name in re.findall(r'^\s*#\s*include\s*["<](.+)[">]', found.read_text(), re.MULTILINE):
            places = [path.parent / name, Path("src", name), Path("include", name)]
            places = [Path(os.path.normpath(place)) for place in places]
            used = next((p for p in places if p in files), generated_by_name.get(name))
            if used and reaches_down(room_of(path), room_of(used)):
                wrong.append(f"{path} includes {used}")
    assert not wrong


def room_of_object(name):
    return next(room for room in ROOMS if f"{room.replace('/', '_')}_" in name)


def test_the_library_links_only_upwards():
    """A declaration can stand in any header, so the includes alone do not show this."""
    objects = sorted((BUILD / "libtinfer.so.0.p").glob("*.o"))
    command = ["nm", "--extern-only", "--print-file-name", "--portability", *objects]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    symbols = [
        (Path(path).name, name, kind)
        for path, name, kind in re.findall(r"^(.+): (\S+) (\w)", listing, re.MULTILINE)
    ]
    homes = {name: room_of_object(file) for file, name, kind in symbols if kind != "U"}
    # The hot families are compiled with the entries that inline them.
    for file, name, kind in symbols:
        if kind != "U" and "aten_entries" in file and not name.startswith("enter_"):
            homes[name] = "src/rules/aten"
    assert homes["tinfer_infer"] == "src/infer"
    assert not [
        f"{file} uses {name} of {homes[name]}"
        for file, name, kind in symbols
        if kind == "U" and name in homes and reaches_down(room_of_object(file), homes[name])
    ]
