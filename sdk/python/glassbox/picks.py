"""A filter's answers. The host counts UTF-8 bytes where Python counts characters: these convert."""

from collections.abc import Callable, Iterable

from wit_world.exports.filter import Pick, Span


def whole(index: int) -> Pick:
    """Keeps the item at `index` as it is."""
    return Pick(index, [], [], None)


def cut(index: int, text: str, ranges: Iterable[tuple[int, int]]) -> Pick:
    """Keeps `text[start:end]` for each of the ascending ranges."""
    spans, position, offset = [], 0, 0
    for start, end in ranges:
        first = offset + len(text[position:start].encode())
        position, offset = end, first + len(text[start:end].encode())
        spans.append(Span(first, offset))
    # No span at all would keep the whole text.
    return Pick(index, spans or [Span(0, 0)], [], None)


def lines(index: int, text: str, keep: Callable[[str], bool]) -> Pick:
    """Keeps the lines of the item's text that pass the test."""
    ranges: list[tuple[int, int]] = []
    start = 0
    for line in text.split("\n"):
        end = start + len(line) + 1
        if keep(line):
            ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == start else start, end))
        start = end
    return cut(index, text, ranges)
