"""A large array of numbers inside JSON."""

from functools import cached_property
from typing import Literal, Self

import msgspec
import numpy as np

from carprice.base.columns import Array

Precision = Literal["<f2", "<f4", "<f8", "<u2"]


class Packed(msgspec.Struct, frozen=True, dict=True):
    """`data` is the array's bytes in row order, which JSON holds as base64."""

    dtype: Precision
    shape: list[int]
    data: bytes

    @classmethod
    def of(cls, array: Array, dtype: Precision = "<f2") -> Self:
        """An array of any shape, rounded to that precision."""
        return cls(dtype, list(array.shape), array.astype(dtype).tobytes())

    @cached_property
    def array(self) -> Array:
        """The numbers in their shape, as float64."""
        return np.frombuffer(self.data, self.dtype).reshape(self.shape).astype(float)
