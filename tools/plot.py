"""Draws compile time against run time as an SVG file."""
import math
import statistics

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 380, 64, 24, 20, 52
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
TICKS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 1.5, 2, 3, 5, 10)

Point = tuple[float, float]


def scale(values: list[float], start: int, end: int) -> dict[float, float]:
    """The place of each value, and of each tick among them, on a logarithmic axis."""
    low, high = math.log(min(values) / 1.25), math.log(max(values) * 1.25)
    ticks = [tick for tick in TICKS if low <= math.log(tick) <= high]
    return {value: round(start + (end - start) * (math.log(value) - low) / (high - low), 1) for value in values + ticks}


def plot(series: dict[str, list[Point]], baseline: str) -> str:
    """Each compiler has a small dot for each program, and a large one at their geometric mean."""
    mean = statistics.geometric_mean
    means = {name: (mean(x for x, _ in points), mean(y for _, y in points)) for name, points in series.items()}
    every = [point for points in series.values() for point in points] + list(means.values())
    xs = scale([x for x, _ in every], LEFT, WIDTH - RIGHT)
    ys = scale([y for _, y in every], HEIGHT - BOTTOM, TOP)
    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for tick in TICKS:
        if tick in xs:
            parts.append(f'<path d="M{xs[tick]} {TOP}V{HEIGHT - BOTTOM}" stroke="#ddd"/>')
            parts.append(f'<text x="{xs[tick]}" y="{HEIGHT - BOTTOM + 18}">{tick}</text>')
        if tick in ys:
            parts.append(f'<path d="M{LEFT} {ys[tick]}H{WIDTH - RIGHT}" stroke="#ddd"/>')
            parts.append(f'<text x="{LEFT - 16}" y="{ys[tick]}" dy="4">{tick}</text>')
    for (name, points), colour in zip(series.items(), COLOURS, strict=False):
        parts += [f'<circle cx="{xs[x]}" cy="{ys[y]}" r="3" fill="{colour}" opacity="0.5"/>' for x, y in points]
        x, y = means[name]
        parts.append(f'<circle cx="{xs[x]}" cy="{ys[y]}" r="7" fill="{colour}"/>')
        parts.append(f'<text x="{xs[x]}" y="{ys[y]}" dy="-14" fill="{colour}" font-weight="bold">{name}</text>')
    parts.append(f'<text x="{WIDTH / 2}" y="{HEIGHT - 12}">compile time, over that of {baseline}</text>')
    parts.append(f'<text transform="translate(20 {HEIGHT / 2}) rotate(-90)">run time, over that of {baseline}</text>')
    style = 'font-family="sans-serif" font-size="13" text-anchor="middle"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" {style}>'
    return "\n".join([head, *parts, "</svg>\n"])
