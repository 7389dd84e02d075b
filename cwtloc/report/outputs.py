"""The files of a report: its page, figures and tables."""

import base64
import io
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from cwtloc.files import atomic_path, csv_text, write_json
from cwtloc.report import latex
from cwtloc.report.style import CaptionedFigure
from cwtloc.report.table import Table

DPI = 150
MANIFEST = ".written.json"
MOST_COLUMNS = 13  # on the page; a wider table is shown in parts, so that it prints


def embedded(figure: Figure) -> dict[str, str]:
    """A figure as a page shows it."""
    return _caption(figure) | {"png": base64.b64encode(_png(figure, _laid_out(figure))).decode()}


def _laid_out(figure: Figure) -> Bbox:
    """Lay it out once for all its files. Returns its bounds, since a fixed aspect can push labels off the edge."""
    figure.set_dpi(DPI)
    renderer, engine = FigureCanvasAgg(figure).get_renderer(), figure.get_layout_engine()
    if engine is not None:
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure.get_tightbbox(renderer).padded(0.05)


def _png(figure: Figure, bounds: Bbox) -> bytes:
    figure.savefig(png := io.BytesIO(), dpi=DPI, bbox_inches=bounds)
    return png.getvalue()


def _caption(figure: Figure) -> dict[str, str]:
    assert isinstance(figure, CaptionedFigure)
    return {"title": figure.title, "note": figure.note}


def write_page(path: Path, template: str, private: bool = False, **values: Any) -> None:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("cwtloc.report", "."), autoescape=True)
    with atomic_path(path, private) as scratch:
        scratch.write_text(environment.get_template(template).render(values), encoding="utf-8", errors="replace")


class Outputs:
    """Writes each figure and table into a folder, and hands back what the page embeds."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.written, self.captions = folder, list[str](), list[dict[str, str]]()

    def _path(self, name: str) -> Path:
        self.written.append(name)
        return self.folder / name

    def figures(self, name: str, figures: Sequence[Figure]) -> list[dict[str, str]]:
        """A figure's pages."""
        pages = []
        for number, figure in enumerate(figures, 1):
            stem, bounds = name + f"-{number}" * (number > 1), _laid_out(figure)
            self._path(f"{stem}.png").write_bytes(png := _png(figure, bounds))
            figure.savefig(self._path(f"{stem}.pdf"), metadata={"CreationDate": None}, dpi=2 * DPI, bbox_inches=bounds)
            page = _caption(figure) | {"png": base64.b64encode(png).decode()}
            self.captions.append({"file": stem, **_caption(figure)})
            pages.append(page | {"pdf": quote(f"{self.folder.name}/{stem}.pdf")})
        return pages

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
        self._path("captions.csv").write_text(csv_text(pd.DataFrame(self.captions)), encoding="utf-8")
        with suppress(OSError, ValueError, TypeError):
            earlier = set(json.loads((self.folder / MANIFEST).read_bytes())) - set(self.written)
            for path in self.folder.iterdir():
                if path.name in earlier:
                    path.unlink()
        write_json(self.folder / MANIFEST, self.written)
