"""An explanation for the terminal, for a program, and for a pull request."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml
from click import style

from ekspath.cli import report
from ekspath.cli.explain.content import PROSE, SINGLE, Explanation, Section
from ekspath.cli.explain.diagram import mermaid
from ekspath.cli.explain.options import condensed
from ekspath.spec.base import UnreadableError

_OPTIONS = "Every option, with its default"
_UNSEEN = "This depends on a value that only Pulumi can see."


def as_json(explanation: Explanation) -> str:
    sections = {
        section.key: section.rows[0] if section.rows and section.key in SINGLE else section.rows
        for section in explanation.sections
    }
    findings = [report.record(finding) for finding in explanation.verdict.findings]
    return json.dumps(sections | {"options": explanation.options, "findings": findings}, indent=2)


def as_text(explanation: Explanation) -> str:
    # The options come first, so that the summary is what stays on the screen.
    blocks = [(_OPTIONS, _options(explanation))]
    blocks += [(section.title, _aligned(section)) for section in explanation.sections if section.rows != []]
    parts = [f"{style(title, bold=True)}\n{textwrap.indent(body, '  ')}" for title, body in blocks]
    return "\n\n".join([*parts, *map(report.paragraph, explanation.verdict.findings)])


def as_markdown(explanation: Explanation) -> str:
    verdict = explanation.verdict
    parts = [f"## Stack {_escaped(verdict.file.name)}"]
    parts += [
        f"> **{_escaped(each.code)}**: {_escaped(f'{each.message} Fix: {each.fix}')}" for each in verdict.findings
    ]
    with suppress(UnreadableError):
        parts.append(_fenced("mermaid", mermaid(verdict.plan)))
    for section in explanation.sections:
        if section.rows != []:
            parts += [f"### {section.title}", "\n".join(_markdown_table(section))]
    parts += [f"<details><summary>{_OPTIONS}</summary>", _fenced("yaml", _options(explanation)), "</details>"]
    return "\n\n".join(parts)


def _options(explanation: Explanation) -> str:
    options = condensed(explanation.options)
    return yaml.dump(options, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, width=100).rstrip()


def _cells(section: Section) -> tuple[list[str], list[list[str]]]:
    """The heading and the rows. A column with nothing in it is left out."""
    rows = section.rows or []
    every_key = dict.fromkeys(key for row in rows for key in row)
    keys = [key for key in every_key if any(_cell(row.get(key)) for row in rows)]
    titles = [re.sub("([A-Z])", r" \1", key).capitalize() for key in keys]
    titles = [re.sub(r"\b(Vpc|Os|Id|Ip)\b", lambda word: word[0].upper(), title) for title in titles]
    if section.key in SINGLE:
        return [], [[title, _cell(rows[0][key])] for title, key in zip(titles, keys, strict=True)]
    return titles, [[_cell(row.get(key)) for key in keys] for row in rows]


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return ", ".join(value)
    return f"{value:,}" if isinstance(value, int) else report.printable(value or "")


def _aligned(section: Section) -> str:
    if section.rows is None:
        return _UNSEEN
    heading, rows = _cells(section)
    widths = [max(map(len, column)) for column in zip(*filter(None, [heading, *rows]), strict=True)]
    room = shutil.get_terminal_size().columns - 2
    if sys.stdout.isatty() and sum(widths) + 2 * len(widths) > room:
        # Sentences can wrap inside their columns. ARNs and instance types would be cut in two.
        return _wrapped(heading, rows, room) if section.key in PROSE else _stacked(heading, rows)
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([style("  ".join(map(str.ljust, heading, widths)).rstrip(), dim=True)] * bool(heading) + lines)


def _stacked(heading: list[str], rows: list[list[str]]) -> str:
    width = max(map(len, heading))
    lines = []
    for name, *cells in rows:
        details = zip(heading[1:], cells, strict=True)
        lines += [name, *(f"  {style(title.ljust(width), dim=True)}  {cell}" for title, cell in details if cell)]
    return "\n".join(lines)


def _wrapped(heading: list[str], rows: list[list[str]], room: int) -> str:
    # Only a table that is too wide for the terminal pays for the import.
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(title, overflow="fold") for title in heading or ["", ""])
    table = Table(*columns, box=None, pad_edge=False, show_header=bool(heading), header_style="dim")
    for row in rows:
        table.add_row(*row)
    console = Console(width=room, markup=False, emoji=False, highlight=False)
    with console.capture() as captured:
        console.print(table)
    return captured.get().rstrip()


def _markdown_table(section: Section) -> Iterator[str]:
    if section.rows is None:
        yield _UNSEEN
        return
    heading, rows = _cells(section)
    heading = heading or ["", ""]
    for row in (heading, ["---"] * len(heading), *rows):
        yield f"| {' | '.join(map(_escaped, row))} |"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`|*_~$<>\[\]&]", r"\\\g<0>", report.printable(text))


def _fenced(language: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
