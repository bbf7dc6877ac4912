"""A report as HTML."""

import base64
from html import escape

from tieflow.evaluation.drawing import svg
from tieflow.evaluation.sections import Report, Section

_STYLE = """
.tieflow { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff;
  max-width: 60rem; margin: 0 auto; padding: 1rem 1.5rem 3rem; overflow-wrap: anywhere }
.tieflow h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5d9e0 }
.tieflow .scroll { overflow-x: auto; margin: 1rem 0 }
.tieflow table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
.tieflow th, .tieflow td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #e8eaee }
.tieflow th { vertical-align: bottom; line-height: 1.25; min-width: 4.5rem }
.tieflow td { white-space: nowrap }
.tieflow .text { text-align: left }
.tieflow .term { text-align: left; color: #566072; font-size: 13px }
.tieflow img { width: 100%; min-width: 36rem }
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def page(report: Report) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(report.title)}</title></head>\n"
        f"<body>{article(report)}</body></html>\n"
    )


def article(report: Report) -> str:
    drawings = report.drawings()
    parts = [
        f"<style>{_STYLE}</style><h1>{escape(report.title)}</h1>",
        *(f"<p>{escape(note)}</p>" for note in report.notes),
    ]
    for name, section in report.sections().items():
        parts += [f"<h2>{escape(section.title)}</h2><p>{escape(section.text)}</p>", _table(section)]
        if name in drawings:
            source = "data:image/svg+xml;base64," + base64.b64encode(svg(drawings[name])).decode()
            parts.append(
                f'<div class="scroll"><img alt="Plot: {escape(section.title)}" src="{source}"></div>'
            )
    return '<article class="tieflow">' + "\n".join(parts) + "</article>"


def _table(section: Section) -> str:
    kinds, lines = ["text" if is_text else "number" for is_text in section.is_text], list[str]()
    for texts in section.grid:
        tag, cells = "td" if lines else "th", list(zip(kinds, texts, strict=True))
        if section.terms:
            cells.append(("term", section.terms.get(texts[0], "")))
        lines.append("".join(f'<{tag} class="{kind}">{escape(text)}</{tag}>' for kind, text in cells))
    return '<div class="scroll"><table>' + "".join(f"<tr>{line}</tr>" for line in lines) + "</table></div>"
