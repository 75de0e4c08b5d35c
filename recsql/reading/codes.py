"""Asks when a rating looks like a code for "not rated": the wrong reading can halve the mean."""

from collections.abc import Collection, Sequence

from recsql.engine.session import Row
from recsql.errors import RecsqlError
from recsql.messages import count
from recsql.reading.layout import SMALL_SCALE

CODES = (0, -1, -9, -99, -999, -9999, 99, 999, 9999)
USUAL_ENDS = (5, 10, 20, 100)
# Epoch times start here, and no rating scale reaches it.
TIME_LIKE = 1e8


def check(
    name: str, values: Sequence[Row], *, full_matrix: bool, settled: Collection[float]
) -> None:
    """`values` are the lowest and highest distinct ratings. `settled` ones are stored already."""
    if values[0].rating >= TIME_LIKE:
        raise RecsqlError(
            f"{name}: the ratings, such as {values[0].rating:.0f}, look like times or ids.\n"
            "Name the right column with --rating, or pass --scale MIN MAX if they are ratings."
        )
    if len(values) < 2:
        return
    for value, others in (values[0], values[1:]), (values[-1], values[:-1]):
        low, high = others[0].rating, others[-1].rating
        if value.rating not in settled and (reason := _reason(value, low, high, full_matrix)):
            code = f"{value.rating:g}"
            raise RecsqlError(
                f'{name}: is {code} a rating, or does it mean "not rated"? It occurs '
                f"{count(value.n, 'time')}, the other ratings run from {low:g} to {high:g}, and "
                f'{reason}.\nPass --missing {code} if it means "not rated", or '
                f"--scale {values[0].rating:g} {values[-1].rating:g} if it is a rating."
            )


def check_beside(name: str, values: Sequence[Row], low: float, high: float) -> None:
    """New ratings keep to the scale that the stored ones, from `low` to `high`, lie on."""

    def end(reach: float) -> float:
        return next((it for it in USUAL_ENDS if it >= reach), 2 * reach)

    least, most = values[0].rating, values[-1].rating
    too_low = least <= 0 if low > 0 else least < (-end(-low) if low else 0)
    if too_low or most > end(high):
        odd = least if too_low else most
        raise RecsqlError(
            f"{name}: the rating {odd:g} lies off the scale of the stored ratings, which run from "
            f'{low:g} to {high:g}.\nCorrect it, or pass --missing {odd:g} if it means "not rated", '
            f"or --scale {min(low, least):g} {max(high, most):g} if that is the scale."
        )


def _reason(value: Row, low: float, high: float, full_matrix: bool) -> str | None:
    rating = value.rating
    gap = max(low - rating, rating - high)
    if rating in CODES and gap > max(high - low, SMALL_SCALE / 2):
        return "it is far from them"
    if value.n_values > 3 and max(-low, high) <= SMALL_SCALE and gap > max(high - low, 3) * 3:
        return "it is far from them"
    if rating == -1 and low >= 0 and high >= 3:
        return "it is the only one below zero"
    if rating == 0 and low >= 0.5 and high >= 4 and 1 < value.n == value.most:
        return "it is the commonest value"
    if full_matrix and rating in (0, -1) and low > rating and high > 0 and value.n_values > 2:
        return "the matrix has no empty cell"
    return None
