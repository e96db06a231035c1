"""Prints where this Python's libtorch is: its libraries, its headers, and its version's file."""

from importlib.util import find_spec
from pathlib import Path

package = find_spec("torch")
if package is None or package.origin is None:
    raise SystemExit("it has no PyTorch")
libraries = (Path(package.origin).parent / "lib" / "libc10.so").resolve(strict=True).parent
# Both a wheel and a conda prefix keep the headers beside the real libraries.
headers = libraries.parent / "include"
print(libraries, headers, headers / "torch" / "csrc" / "api" / "include", sep="\n")
print(Path(package.origin).with_name("version.py"))
