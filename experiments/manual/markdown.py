"""Markdown tables."""

from collections.abc import Iterable


def table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """Print one, with a blank line on each side."""
    lines = [[str(cell).replace("|", r"\|") for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    print("", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")
