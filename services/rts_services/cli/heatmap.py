"""A matrix of accuracies as a heat map, for a terminal or as SVG."""

import html
from collections.abc import Mapping
from typing import TYPE_CHECKING

from rts_services.cli.output import inert

if TYPE_CHECKING:
    from rich.text import Text

Shares = Mapping[str, Mapping[str, float]]  # By row, then column

_WORSE, _BETTER = (200, 90, 20), (8, 69, 148)
_CELL, _LETTER = 32, 7  # Pixels
_NAME = 20  # Characters


def _colours(share: float) -> tuple[str, str]:
    """Ink and ground: white at chance, shading to blue above it and to orange below."""
    depth = min(abs(share - 0.5) / 0.45, 1)
    ground = "".join(
        f"{round(255 + (end - 255) * depth):02x}" for end in (_BETTER if share > 0.5 else _WORSE)
    )
    return "#ffffff" if depth > 0.6 else "#000000", f"#{ground}"


def _label(name: str) -> str:
    return inert(name if len(name) <= _NAME else f"{name[: _NAME - 1]}…")


def terminal(title: str, shares: Shares) -> "Text":
    """Columns are numbered as the rows are, so that 19 domains fit in 80 columns."""
    from rich.cells import cell_len, set_cell_size
    from rich.text import Text

    width = max(cell_len(_label(name)) for name in shares)
    cell = 4 if any(share >= 0.995 for row in shares.values() for share in row.values()) else 3
    text = Text(f"{title}\n")
    text.stylize("bold")
    text.append(" " * (width + 4) + "".join(f"{n:>{cell}}" for n in range(1, len(shares) + 1)), "dim")
    for number, (name, row) in enumerate(shares.items(), 1):
        text.append(f"\n{number:>2} {set_cell_size(_label(name), width)} ")
        for column, share in row.items():
            ink, ground = _colours(share)
            text.append(
                f"{100 * share:>{cell}.0f}", f"{'bold underline ' * (column == name)}{ink} on {ground}"
            )
    return text


def svg(title: str, shares: Shares) -> str:
    margin = _LETTER * max((len(_label(name)) for name in shares), default=0) + 16
    top, side = margin + 30, _CELL * len(shares)
    width, height = max(margin + side, _LETTER * len(title)) + 16, top + side + 16
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">',
        f'<title>{html.escape(title)}</title><rect width="100%" height="100%" fill="#ffffff"/>',
        f'<text x="8" y="20" font-weight="bold">{html.escape(title)}</text>',
    ]
    for down, (name, row) in enumerate(shares.items()):
        y, label = top + down * _CELL, html.escape(_label(name))
        parts.append(f'<text x="{margin - 6}" y="{y + 20}" text-anchor="end">{label}</text>')
        parts.append(
            f'<text transform="translate({margin + down * _CELL + 20} {top - 6}) rotate(-90)">{label}</text>'
        )
        for across, (column, share) in enumerate(row.items()):
            x, (ink, ground) = margin + across * _CELL, _colours(share)
            border = ' stroke="#000000"' if column == name else ""
            parts.append(
                f'<rect x="{x}" y="{y}" width="{_CELL - 1}" height="{_CELL - 1}" fill="{ground}"{border}/>'
                f'<text x="{x + _CELL // 2}" y="{y + 20}" text-anchor="middle" fill="{ink}">'
                f"{100 * share:.0f}</text>"
            )
    return "\n".join([*parts, "</svg>\n"])
