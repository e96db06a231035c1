"""Starts the `tinfer` command, which an installed package holds beside its libraries."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from tinfer import installation


def main() -> NoReturn:
    build = os.environ.get("TINFER_BUILD_DIR")
    command = Path(build, "src", "cli", "tinfer") if build else Path(__file__).with_name("tinfer")
    if not command.exists():
        print(
            "tinfer: the package was built without the command, which needs cJSON (Debian's "
            "libcjson-dev and pkgconf). Install that, and then tinfer again with --no-cache-dir",
            file=sys.stderr,
        )
        sys.exit(2)
    environment = dict(os.environ)
    # The command loads libtorch for the first call that no rule answers.
    if trouble := installation.torch_part_trouble():
        environment["TINFER_NO_FALLBACK"] = trouble
    elif torch := installation.torch_folder():
        folders = [(torch / "lib" / "libc10.so").resolve().parent, os.getenv("LD_LIBRARY_PATH")]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(map(str, filter(None, folders)))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would keep it
        signal.signal(number, signal.SIG_DFL)
    os.execve(command, ["tinfer", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
