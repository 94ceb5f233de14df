"""A place is a path, such as `with/empty-log/2`. A question about a run has a place below that run's."""

from collections.abc import Iterator


def scopes(place: str) -> Iterator[str]:
    """The place itself, and then each shorter path that holds it."""
    while place:
        yield place
        place = place.rpartition("/")[0]
