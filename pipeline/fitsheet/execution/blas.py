"""Holds BLAS to one thread. Our matrices are small and our tasks already fill the cores: its own would only spin."""

from collections.abc import Iterator
from contextlib import contextmanager

from scipy import special  # noqa: F401 - NumPy's BLAS and SciPy's must be loaded before the search below
from threadpoolctl import ThreadpoolController

_LIBRARIES = ThreadpoolController()  # The search takes longer than a small fit, so it is done once.


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _LIBRARIES.limit(limits=1, user_api="blas"):
        yield
