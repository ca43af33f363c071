"""A project's own repository, for tests."""

import subprocess


def git(folder, *arguments):
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    return subprocess.run(["git", *author, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit_all(folder, subject="Start"):
    for arguments in (["init", "--quiet"], ["add", "--all"], ["commit", "--message", subject]):
        git(folder, *arguments)
