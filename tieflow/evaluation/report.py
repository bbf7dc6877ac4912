"""An evaluation as HTML."""

from html import escape

from tieflow.evaluation.plots import plots
from tieflow.evaluation.result import Evaluation
from tieflow.evaluation.sections import Cell, Section, cell_text

_STYLE = """
.tieflow { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff;
  max-width: 60rem; margin: 0 auto; padding: 1rem 1.5rem 3rem; overflow-wrap: anywhere }
.tieflow h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5d9e0 }
.tieflow .table { overflow-x: auto; margin: 1rem 0 }
.tieflow table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
.tieflow th, .tieflow td { padding: .2rem .8rem; text-align: right; border-bottom: 1px solid #e8eaee }
.tieflow .text { text-align: left }
.tieflow img { max-width: 100% }
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def page(evaluation: Evaluation) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>tieflow: {escape(evaluation.store)}</title></head>\n"
        f"<body>{article(evaluation)}</body></html>\n"
    )


def article(evaluation: Evaluation) -> str:
    pictures = plots(evaluation)
    parts = [
        f"<style>{_STYLE}</style><h1>Evaluation of {escape(evaluation.store)}</h1>",
        *(f"<p>{escape(note)}</p>" for note in evaluation.notes),
    ]
    for name, section in evaluation.sections().items():
        description, source = pictures[name]
        parts += [_section(section), f'<img alt="{escape(description)}" src="{source}">']
    return '<article class="tieflow">' + "\n".join(parts) + "</article>"


def _section(section: Section) -> str:
    header = "".join(_cell("th", name, value) for name, value in section.rows[0].items())
    lines = ["".join(_cell("td", cell_text(value), value) for value in row.values()) for row in section.rows]
    rows = "".join(f"<tr>{line}</tr>" for line in [header, *lines])
    return (
        f"<h2>{escape(section.title)}</h2><p>{escape(section.text)}</p>"
        f'<div class="table"><table>{rows}</table></div>'
    )


def _cell(tag: str, text: str, kind: Cell) -> str:
    opening = f'{tag} class="text"' if isinstance(kind, str) else tag
    return f"<{opening}>{escape(text)}</{tag}>"
