import ast
import subprocess
import sys
from pathlib import Path

import pytest

import markovtext

PACKAGE = Path(markovtext.__file__).parent

# Each part may import only those before it.
ORDER = """
    errors choices threads arrays printing progress writing
    reading tokens options ngrams remix chains bayes display storage
    gathering summary model loading classifier cli __main__
""".split()  # noqa: SIM905


def imported_parts(node):
    if isinstance(node, ast.FunctionDef) and node.name == "_repr_html_":
        return  # Jupyter looks for this method on the object that it is to show
    if isinstance(node, ast.ImportFrom) and node.module.startswith("markovtext"):
        for name in node.names:
            yield f"{node.module}.{name.name}".split(".")[1]
    for child in ast.iter_child_nodes(node):
        yield from imported_parts(child)


def test_imports_point_one_way():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for part in set(imported_parts(ast.parse(path.read_text("utf-8")))) - {"__version__"}:
            assert ORDER.index(part) <= ORDER.index(own), f"{path} imports {part}"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--help", set()),
        ("--version", set()),
        ("remix --help", set()),
        ("examples", set()),
        ("remix example:humpty-dumpty --contains wall", {"numpy"}),
        ("remix example:ae --length 5", {"numpy"}),
        ("score example:small-talk tea", {"numpy"}),
        ("matrix example:letters", {"numpy"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, expected, environment):
    command = [sys.executable, "-X", "importtime", "-m", "markovtext", *arguments.split()]
    log = subprocess.run(command, env=environment, capture_output=True, check=True).stderr.decode()
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert modules & {"numpy", "nltk", "scipy", "matplotlib", "tqdm"} == expected
