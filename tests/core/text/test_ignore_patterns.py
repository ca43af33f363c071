import random
import subprocess

from kognisant_lsp.core.text.ignore_patterns import IgnorePatterns
from kognisant_lsp.core.workspace.rule_files import RuleTree

PARTS = ["a", "b", "ab", "a.b", "!a", "#a", "a ", "{a,b}", "-", "]", "1"]
PIECES = ["a", "b", "*", "*", "?", ".", "[ab]", "[!a]", "[a-c]", "[]]", "[", "[[:digit:]]", "\\!", "\\ ", "{a,b}", "#"]


def random_pattern(chance):
    parts = [
        "**" if chance.random() < 0.2 else "".join(chance.sample(PIECES, chance.randint(1, 2))).replace("**", "*")
        for _ in range(chance.randint(1, 3))
    ]
    return chance.choice(["", "", "!", "/", "!/"]) + "/".join(parts) + chance.choice(["", "", "/", "  ", "\r"])


def test_patterns_mean_what_they_mean_to_git(tmp_path):
    chance = random.Random(1)
    rules, names = {}, set()
    for number in range(600):
        (tmp_path / str(number)).mkdir()
        rules[f"{number}/"] = "\n".join(random_pattern(chance) for _ in range(4)).encode()
        (tmp_path / f"{number}/.gitignore").write_bytes(rules[f"{number}/"])
        names |= {"/".join([str(number), *chance.choices(PARTS, k=chance.randint(1, 4))]) for _ in range(20)}
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    command = ["git", "-c", "core.excludesFile=", "check-ignore", "--stdin", "-z"]
    by_git = subprocess.check_output(command, cwd=tmp_path, input="\0".join(sorted(names)), text=True).split("\0")[:-1]
    assert len(by_git) > 1000
    differences = set(filter(RuleTree(rules.get).ignores, names)) ^ set(by_git)
    assert [(name, rules[name.partition("/")[0] + "/"]) for name in differences] == []


def test_many_stars_do_not_take_for_ever():
    patterns = IgnorePatterns("*a" * 40 + "b\n" + "**/a/" * 40 + "b\n[z-a\n[z-a]\n\\")
    assert patterns.verdict("a/" * 100 + "a" * 200) is None
