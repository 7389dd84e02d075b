"""The files of a report's figures and tables."""

import base64
import json
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from matplotlib.figure import Figure

from cwtloc.files import csv_text, write_json
from cwtloc.report import latex
from cwtloc.report.table import Table

DPI = 150
MANIFEST = ".written.json"
MOST_COLUMNS = 13  # on the page; a wider table is shown in parts, so that it prints


class Outputs:
    """Writes each figure and table into a folder, and hands back what the page embeds."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.written = folder, list[str]()

    def _path(self, name: str) -> Path:
        self.written.append(name)
        return self.folder / name

    def figures(self, name: str, figures: list[Figure]) -> list[dict[str, str]]:
        """A figure's pages."""
        embedded = []
        for number, figure in enumerate(figures, 1):
            stem = name + f"-{number}" * (number > 1)
            png, pdf = self._path(f"{stem}.png"), self._path(f"{stem}.pdf")
            figure.savefig(png, dpi=DPI, bbox_inches="tight")  # axes of a fixed aspect can push labels off the edge
            figure.set_layout_engine("none")  # laid out once already
            figure.savefig(pdf, metadata={"CreationDate": None}, dpi=2 * DPI, bbox_inches="tight")
            content, link = base64.b64encode(png.read_bytes()).decode(), quote(f"{self.folder.name}/{pdf.name}")
            embedded.append({"title": " ".join(figure.get_suptitle().split()), "png": content, "pdf": link})
        return embedded

    def table(self, name: str, table: Table | None) -> dict[str, Any] | None:
        if table is None or table.cells.empty:
            return None
        data = table.cells if table.data is None else table.data
        self._path(f"{name}.csv").write_text(csv_text(data), encoding="utf-8")
        self._path(f"{name}.tex").write_text(latex.to_latex(table), encoding="utf-8")
        titles, others = list(table.cells), range(1, table.cells.shape[1])
        step = -(-len(others) // -(-len(others) // (MOST_COLUMNS - 1)))
        return {
            "titles": titles,
            "parts": [[0, *others[start : start + step]] for start in range(0, len(others), step)],
            "rows": table.cells.to_numpy().tolist(),
            "bold": table.bold,
            "caption": table.caption,
        }

    def finish(self) -> None:
        """Remove what the last report wrote and this one did not. Other files are the user's."""
        tables = [name.removesuffix(".tex") for name in self.written if name.endswith(".tex")]
        self._path("all-tables.tex").write_text(latex.document(tables), encoding="utf-8")
        with suppress(OSError, ValueError, TypeError):
            earlier = set(json.loads((self.folder / MANIFEST).read_bytes())) - set(self.written)
            for path in self.folder.iterdir():
                if path.name in earlier:
                    path.unlink()
        write_json(self.folder / MANIFEST, self.written)
