"""The measures that all three agents have, as one SVG of small bar charts."""

from collections.abc import Iterator
from statistics import median

from benchmarks.performance.bench import Samples
from benchmarks.performance.report import figure

_PANELS = {
    "bytes for hi": "Request for “hi”, bytes",
    "bytes for edit": "Request for an edit, bytes",
    "first token, cold": "First token, cold cache, s",
    "first token, warm": "First token, warm cache, s",
    "start": "Start, ms",
    "memory": "Memory after a turn, MiB",
    "prompt to request": "Prompt to request, ms",
    "token to client": "Token to client, ms",
}
_NAMES = {"us": "kognisant", "pi": "pi", "opencode": "opencode"}
_WIDTH, _HEIGHT, _LABEL, _BAR, _ROW = 390, 104, 76, 230, 22
_STYLE = (
    "svg{--page:#fff;--ink:#1f2328;--peer:#afb8c1;--us:#0969da}"
    "@media(prefers-color-scheme:dark){svg{--page:#0d1117;--ink:#e6edf3;--peer:#57606a;--us:#4493f8}}"
    "text{font:13px sans-serif;fill:var(--ink)}.title{font-weight:600}"
    "line{stroke:var(--ink)}rect{fill:var(--peer)}.us{fill:var(--us)}.page{fill:var(--page)}"
)


def chart(samples: Samples) -> str:
    measures = [measure for measure in _PANELS if measure in samples]
    width, height = 2 * _WIDTH + 16, (len(measures) + 1) // 2 * _HEIGHT + 36
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}">',
        f'<style>{_STYLE}</style><rect class="page" width="{width}" height="{height}"/>',
        f'<text x="16" y="{height - 12}">Shorter is better. A bar is a median, and its line the range.</text>',
    ]
    for number, measure in enumerate(measures):
        parts.append(f'<g transform="translate({16 + number % 2 * _WIDTH} {10 + number // 2 * _HEIGHT})">')
        parts += [f'<text class="title" y="14">{_PANELS[measure]}</text>', *_bars(samples[measure]), "</g>"]
    return "\n".join([*parts, "</svg>", ""])


def _bars(by_agent: dict[str, list[float]]) -> Iterator[str]:
    scale = _BAR / max(max(by_agent[agent]) for agent in _NAMES)
    for row, (agent, name) in enumerate(_NAMES.items()):
        values, y = by_agent[agent], 24 + row * _ROW
        low, high = (_LABEL + value * scale for value in (min(values), max(values)))
        yield f'<text y="{y + 12}">{name}</text>'
        yield f'<rect class="{agent}" x="{_LABEL}" y="{y}" width="{max(1, median(values) * scale):.1f}" height="16"/>'
        yield f'<line x1="{low:.1f}" x2="{high:.1f}" y1="{y + 8}" y2="{y + 8}"/>'
        yield f'<text x="{high + 6:.1f}" y="{y + 12}">{figure(median(values))}</text>'
