"""Draws ratios as bars on a logarithmic axis."""

import math
from html import escape

LEFT, WIDTH, ROW, TOP = 200, 440, 30, 44
LOWEST = 0.1


def bar_chart(title: str, ratios: dict[str, float]) -> str:
    decades = math.ceil(math.log10(max(ratios.values()) / LOWEST))
    bottom = TOP + ROW * len(ratios)

    def length(ratio: float) -> float:
        return WIDTH * math.log10(ratio / LOWEST) / decades

    parts = [f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>']
    for tick in (LOWEST * 10**decade for decade in range(decades + 1)):
        x = LEFT + length(tick)
        parts.append(f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x:.0f}" y="{bottom + 16}" text-anchor="middle" fill="#666">{tick:g}x</text>')
    for row, (name, ratio) in enumerate(ratios.items()):
        y, colour = TOP + ROW * row, "#1a7f37" if row == 0 else "#8c959f"
        parts.append(f'<text x="{LEFT - 8}" y="{y + 16}" text-anchor="end">{escape(name)}</text>')
        parts.append(f'<rect x="{LEFT}" y="{y + 2}" width="{length(ratio):.0f}" height="20" fill="{colour}"/>')
        parts.append(f'<text x="{LEFT + length(ratio) + 6:.0f}" y="{y + 16}">{ratio:,.{int(ratio < 10)}f}x</text>')
    size = f'width="{LEFT + WIDTH + 70}" height="{bottom + 28}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
