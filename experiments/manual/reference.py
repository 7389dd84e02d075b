"""The manual's reference pages, from the code. Each function prints one."""

import argparse
import ast
import importlib
import inspect
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby, takewhile
from operator import itemgetter
from pathlib import Path

import yaml

from cwtloc.cli.main import build_parser
from experiments.manual.markdown import table

CONF = Path(__file__).parents[2] / "conf"
_PACKAGES = ("cwtloc", *(f"cwtloc.{name}" for name in ("training", "wavelets", "features", "augment", "models")))
_RESULTS = {
    "cwtloc.locating.inference.locator": ("Fix", "Located"),
    "cwtloc.survey.survey": ("Survey",),
    "cwtloc.readers.options": ("ReadingKeywords",),
    "cwtloc.research.runs.record": ("Run",),
    "cwtloc.survey.splits": ("SplitRule",),
    "cwtloc.estimators.protocol": ("Estimator", "Fitted"),
    "cwtloc.errors": ("UserError",),
}
Definition = ast.ClassDef | ast.FunctionDef


def public_names() -> Iterator[tuple[str, Definition]]:
    """Each one's module and source. A class keeps only its own public methods and fields."""
    for module, names in ({name: importlib.import_module(name).__all__ for name in _PACKAGES} | _RESULTS).items():
        for name in names:
            own = getattr(importlib.import_module(module), name)
            source = ast.parse(inspect.getsource(importlib.import_module(own.__module__)))
            node = next(each for each in source.body if isinstance(each, Definition) and each.name == name)
            if isinstance(node, ast.ClassDef):
                inherited = {key for base in own.__mro__[1:] for key in vars(base)} - {"__init__"}
                node.body = [each for each in node.body if _is_shown(each, inherited)]
            yield module, node


def _is_shown(member: ast.stmt, inherited: set[str]) -> bool:
    if isinstance(member, ast.FunctionDef):
        return member.name == "__init__" or not (member.name.startswith("_") or member.name in inherited)
    return isinstance(member, ast.Expr) or (
        isinstance(member, ast.AnnAssign) and not ast.unparse(member).startswith("_")
    )


def _stub(node: ast.stmt) -> str:
    """Its signature and docstring, as Python."""
    if not isinstance(node, Definition):
        return ast.unparse(node)
    text = ast.get_docstring(node)
    parts = [f'"""{text}{chr(10) * (chr(10) in text)}"""'] if text else []
    if isinstance(node, ast.ClassDef):
        head = f"class {node.name}({', '.join(map(ast.unparse, node.bases))}):".replace("()", "")
        parts += [_stub(each) for each in node.body if not isinstance(each, ast.Expr)]
    else:
        marks = [
            f"@{name}\n" for name in map(ast.unparse, node.decorator_list) if "property" in name or "method" in name
        ]
        returns = ast.unparse(node.returns or ast.Constant(None))
        head = f"{''.join(marks)}def {node.name}({ast.unparse(node.args)}) -> {returns}:"
    return f"{head}\n{textwrap.indent(chr(10).join(parts) or '...', '    ')}"


def python_api() -> None:
    page = ""
    for module, names in groupby(public_names(), itemgetter(0)):
        page += f"\n## {module}\n" + "".join(
            f"\n### {node.name}\n\n```python\n{_stub(node)}\n```\n" for _, node in names
        )
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "page.md"]
    print(subprocess.run(command, input=page, capture_output=True, encoding="utf-8", check=True).stdout)


def commands() -> None:
    (choices,) = (
        action.choices for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction)
    )
    shared: list[argparse.Action] = []
    for name, parser in choices.items():
        print(f"\n## cwtloc {name}\n\n{(parser.description or '')[:1].upper()}{(parser.description or '')[1:]}.")
        reading = [
            action
            for group in parser._action_groups
            if group.title == "reading files"
            for action in group._group_actions
        ]
        if own := [action for action in parser._actions if action.dest != "help" and action not in reading]:
            table(("Argument", "Meaning"), map(_argument, own))
        if reading:
            print("It also takes [the options for reading files](#reading-files).")
            shared = reading
    print("\n## Reading files")
    table(("Argument", "Meaning"), map(_argument, shared))


def _argument(action: argparse.Action) -> tuple[str, str]:
    value = "" if action.nargs == 0 else action.metavar or "/".join(action.choices or [action.dest.upper()])
    value = value if isinstance(value, str) else " ".join(value)
    usage = f"{', '.join(action.option_strings)} {value}{' ...' * (action.nargs in ('+', '*'))}".strip()
    return f"`{usage}`", (action.help or "") % vars(action)


def config_groups() -> None:
    print(f"\n```yaml\n{(CONF / 'config.yaml').read_text('utf-8')}```")
    for group in sorted(path for path in CONF.iterdir() if path.is_dir() and path.name != "hydra"):
        print(f"\n## {group.name}")
        files = sorted(group.rglob("*.yaml"), key=Path.as_posix)
        table(
            ("Option", "What it is"),
            ((f"`{file.relative_to(group).with_suffix('').as_posix()}`", _summary(file)) for file in files),
        )


def _summary(file: Path) -> str:
    """Its opening comment, or else its settings."""
    text = re.sub(r"# @package.*\n", "", file.read_text("utf-8"))
    if comment := " ".join(
        line.lstrip("# ") for line in takewhile(lambda line: line.startswith("#"), text.splitlines())
    ):
        return comment
    settings = yaml.safe_dump(yaml.safe_load(text), default_flow_style=True, sort_keys=False, width=10_000).strip()
    return f"`{textwrap.shorten(settings[1:-1], 160)}`"
