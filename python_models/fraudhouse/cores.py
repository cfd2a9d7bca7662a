"""Keeps the cores busy where one library alone would not."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

First = TypeVar("First")
Second = TypeVar("Second")


@cache
def blas() -> ThreadpoolController:
    """Finding the loaded libraries takes longer than many a matrix product."""
    return ThreadpoolController().select(user_api="blas")


def read_ahead(batches: Iterator[First]) -> Iterator[First]:
    """Reads each batch while the caller works on the one before."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def side_by_side(serial: Callable[[], First], spread: Callable[[], Second]) -> tuple[First, Second]:
    """`serial` can use only one core, so `spread` runs meanwhile with OpenMP on all the others."""
    openmp = ThreadpoolController().select(user_api="openmp")
    cores = max((library["num_threads"] for library in openmp.info()), default=1)
    if cores == 1:
        return serial(), spread()

    def on_the_other_cores() -> Second:
        with openmp.limit(limits=cores - 1):  # OpenMP's limit holds for this thread alone.
            return spread()

    with blas().limit(limits=1), ThreadPoolExecutor(1) as pool:
        other = pool.submit(on_the_other_cores)
        return serial(), other.result()
