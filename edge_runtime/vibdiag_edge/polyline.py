"""Inner products of nested polylines, exactly as if each had been sampled, but from their corners alone.

Summing by parts twice, the product with a polyline needs only its changes of slope, and the other factor's
second running sum at its corners. A board could neither hold every polyline sampled nor find the time.
"""

from vibdiag_edge.compat import cumsum, np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from vibdiag_edge.compat import Array

    # Whole-number times, the values there, and a mask of the times that the next polyline keeps.
    Polyline = tuple[Array, Array, Array]


def inner_products(polylines: "Iterable[Polyline]") -> "list[list[float]]":
    """The lower triangle of the Gram matrix. The first polyline has every time, and all have both ends."""
    rows: list[list[float]] = []
    totals: list[float] = []
    sums: list[Array] = []
    for times, values, kept in polylines:
        rows.append(_next_row(times, values, totals, sums) if rows else _first_row(values, totals, sums))
        kept = kept[1:]
        for index in range(len(sums)):
            sums[index] = sums[index][kept]
    return rows


def _first_row(values: "Array", totals: "list[float]", sums: "list[Array]") -> "list[float]":
    running = cumsum(values)
    totals.append(float(running[-1]))
    sums.append(cumsum(running[:-1]))
    return [float(np.dot(values, values))]


def _next_row(times: "Array", values: "Array", totals: "list[float]", sums: "list[Array]") -> "list[float]":
    """The products with the earlier polylines and with itself. Its own total and sums are appended."""
    gaps = times[1:] - times[:-1]
    slopes = values[1:] - values[:-1]
    slopes /= gaps
    last = float(values[-1])
    row = _with_earlier(slopes, last, totals, sums)
    total, running = _running_by_segment(values, gaps, slopes)
    row.append(total * last - float(np.dot(slopes, running)))
    totals.append(total)
    sums.append(cumsum(running))
    return row


def _with_earlier(slopes: "Array", last: float, totals: "list[float]", sums: "list[Array]") -> "list[float]":
    bends = slopes * -1.0
    inner = bends[:-1]
    inner += slopes[1:]
    return [total * last + float(np.dot(bends, twice)) for total, twice in zip(totals, sums)]


def _running_by_segment(values: "Array", gaps: "Array", slopes: "Array") -> "tuple[float, Array]":
    """The sum of all samples; and their running sum, added up over each segment."""
    areas = values[1:] + values[:-1]
    areas *= gaps
    running = cumsum(areas)
    running += values[0]
    total = float(running[-1] + values[-1]) / 2
    running *= 3.0
    running -= areas
    running -= slopes
    running /= gaps
    running -= values[1:]
    running *= gaps
    running *= gaps
    running *= 1 / 6
    return total, running
