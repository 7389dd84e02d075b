"""Tables as LaTeX that fits a page and compiles with any engine. They need booktabs and graphicx."""

import re
import textwrap
import unicodedata

from anyascii import anyascii

from cwtloc.report.table import Table

# In characters of \footnotesize, which are about 0.15 cm wide.
PAGE_WIDTH, CELL_WIDTH, HEADER_WIDTH, GUTTER = 104, 30, 8, 1.5
PAGE_LINES = 48
MOST_SHRUNK = 1.2  # a table this much too wide is scaled down, to about 7 pt, and not split
_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"±": r"$\pm$", "−": "$-$", "<": "$<$", ">": "$>$", "×": r"$\times$", "†": r"\dag{}", "–": "--", "…": r"\dots{}"},
    **{"“": "``", "”": "''", '"': "''", "‡": r"\ddag{}", "§": r"\S{}", "β": r"$\beta$", "γ": r"$\gamma$"},
}
# Letters that pdfLaTeX sets with no package.
_FOREIGN = re.compile(f"[^ -~{''.join(_SIGNS).replace(chr(92), '')}À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]+")
_NUMBERS = re.compile(r"[\d\s.,±–/]*")
_PREAMBLE = r"\providecommand{\cwtlocname}[2]{#2}% #1 is a name in its own script, and #2 in Latin letters"


def escape(text: str) -> str:
    """Other scripts are given twice, since only the document knows whether it has their fonts."""
    text, signs = unicodedata.normalize("NFC", " ".join(text.split())), str.maketrans(_SIGNS)
    plain, foreign = _FOREIGN.split(text), _FOREIGN.findall(text)
    both = [
        rf"\cwtlocname{{{''.join(filter(str.isprintable, name))}}}{{{anyascii(name).translate(signs)}}}"
        for name in foreign
    ]
    return "".join(part.translate(signs) + name for part, name in zip(plain, [*both, ""], strict=True))


def _lines(text: str, width: int) -> list[str]:
    """Wrapped, at a width that allows for Latin letters being more than the name's own."""
    narrower = max(4, width * len(text) // max(1, len(text), len(anyascii(text))))
    return textwrap.wrap(text, narrower, break_on_hyphens=False, break_long_words=narrower > HEADER_WIDTH * 2) or [""]


def _width(lines: list[str]) -> int:
    return max(len(anyascii(line)) for line in lines)


def _cell(lines: list[str], anchor: str, bold: bool = False) -> str:
    # The braces keep a leading [ or * from being read as part of the \\ before it.
    texts = [
        rf"\textbf{{{escape(line)}}}" if bold else "{}" * line.startswith(("[", "*")) + escape(line) for line in lines
    ]
    if len(texts) == 1:
        return texts[0]
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}l@{{}}}}" + r"\\".join(texts) + r"\end{tabular}"


def _runs(sizes: list[float], room: float) -> list[list[int]]:
    """Consecutive indices, in as few groups as fit the room."""
    groups: list[list[int]] = [[]]
    for index, size in enumerate(sizes):
        if groups[-1] and sum(sizes[each] for each in groups[-1]) + size > room:
            groups.append([])
        groups[-1].append(index)
    return groups


def _even_runs(sizes: list[float], room: float) -> list[list[int]]:
    """As few, but alike in size, so that no lone column is left over."""
    count, least = len(_runs(sizes, room)), sum(sizes) / len(_runs(sizes, room))
    rooms = [least + (room - least) * step / 20 for step in range(20)]
    return next(runs for each in (*rooms, room) if len(runs := _runs(sizes, each)) <= count)


def to_latex(table: Table) -> str:
    """One tabular, or several with the first column and the header repeated where one would not fit."""
    body = [[_lines(str(cell), CELL_WIDTH) for cell in row] for row in table.cells.to_numpy()]
    widths = [max(_width(row[column]) for row in body) for column in range(table.cells.shape[1])]
    header = [
        _lines(str(title), max(width, HEADER_WIDTH, len(str(title)) // 3))
        for title, width in zip(table.cells, widths, strict=True)
    ]
    spans = [max(width, _width(lines)) + GUTTER for width, lines in zip(widths, header, strict=True)]
    alignments = [
        "r" if column and _NUMBERS.fullmatch("".join(map(str, cells))) else "l"
        for column, cells in enumerate(table.cells.T.to_numpy())
    ]
    blocks = []
    room = PAGE_WIDTH * (MOST_SHRUNK if sum(spans) <= MOST_SHRUNK * PAGE_WIDTH else 1)
    for others in _even_runs(spans[1:], room - spans[0]):
        columns = [0, *(column + 1 for column in others)]
        heights: list[float] = [max(len(row[column]) for column in columns) for row in body]
        for rows in _runs(heights, PAGE_LINES - max(map(len, header))):
            lines = [
                " & ".join(_cell(body[row][column], "t", (row, column) in table.bold) for column in columns) + r" \\"
                for row in rows
            ]
            blocks += [
                r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{@{{}}{''.join(alignments[column] for column in columns)}@{{}}}}",
                r"\toprule",
                " & ".join(_cell(header[column], "b") for column in columns) + r" \\",
                r"\midrule",
                *lines,
                r"\bottomrule",
                r"\end{tabular}}\par\smallskip",
            ]
    caption = [rf"\raggedright\noindent {escape(table.caption)}\par"] * bool(table.caption)
    opening = r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}"
    return "\n".join([_PREAMBLE, opening, *blocks, *caption, r"\endgroup", ""])


def document(files: list[str]) -> str:
    """A document of all the tables, which also shows what they need."""
    head = [
        r"\documentclass[a4paper]{article}",
        r"\usepackage[margin=2.5cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
    ]
    inputs = [rf"\subsection*{{\raggedright {escape(name)}}}\input{{{name}}}" for name in files]
    return "\n".join([*head, r"\begin{document}", *inputs, r"\end{document}", ""])
