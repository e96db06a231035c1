"""The project as a git repository that tests can install from."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def copy_of_the_working_tree(folder):
    """With the changes that are not committed yet."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", "build", "build-*", ".*_*"))
    identity = ["-c", "user.name=tests", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in (
        ["init", "--initial-branch=main"],
        ["add", "."],
        [*identity, "commit", "--message=Copy the working tree"],
    ):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return folder
