"""The least squares inside the network, in operations that ONNX has.

Pictures are held as 2 x 2 cells, the period of a Bayer sensor: (batch, channels, 4, rows / 2, columns / 2).
Normal equations are summed over blocks of 8 x 8 pixels: (batch, blocks, ...).
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

BLOCK_CELLS = 4


def to_cells(picture: Tensor) -> Tensor:
    """(batch, channels, rows, columns) as cells."""
    sites = [picture[:, :, down::2, across::2] for down in (0, 1) for across in (0, 1)]
    return torch.stack(sites, 2)


def from_cells(cells: Tensor) -> Tensor:
    """The inverse of `to_cells`."""
    return functional.pixel_shuffle(cells.flatten(1, 2), 2)


def to_blocks(cells: Tensor) -> Tensor:
    """Cells as (batch, blocks, channels, the block's pixels)."""
    batch, channels, sites, rows, columns = cells.shape
    split = cells.reshape(batch, -1, rows // BLOCK_CELLS, BLOCK_CELLS, columns // BLOCK_CELLS, BLOCK_CELLS)
    return split.permute(0, 2, 4, 1, 3, 5).reshape(batch, -1, channels, sites * BLOCK_CELLS**2)


def from_blocks(blocks: Tensor, like: Tensor) -> Tensor:
    """The inverse of `to_blocks`, for a picture the size of `like`."""
    batch, _, channels, _ = blocks.shape
    rows, columns = like.shape[-2:]
    split = blocks.reshape(batch, rows // BLOCK_CELLS, columns // BLOCK_CELLS, -1, BLOCK_CELLS, BLOCK_CELLS)
    return split.permute(0, 3, 1, 4, 2, 5).reshape(batch, channels, -1, rows, columns)


def to_list(grid: Tensor) -> Tensor:
    """(batch, channels, rows, columns) as (batch, places, channels)."""
    return grid.flatten(2).transpose(1, 2)


def to_grid(listed: Tensor, like: Tensor) -> Tensor:
    """The inverse of `to_list`, for a grid the size of `like`."""
    return listed.reshape(listed.shape[0], like.shape[-2], like.shape[-1], -1).permute(0, 3, 1, 2)


def smooth(grid: Tensor) -> Tensor:
    """A 3 x 3 binomial mean, with zeros outside."""
    taps = torch.tensor([[1.0, 2, 1], [2, 4, 2], [1, 2, 1]]).to(grid) / 16
    channels = int(grid.shape[1])
    return functional.conv2d(grid, taps.expand(channels, 1, 3, 3), padding=1, groups=channels)


def smooth_within(grid: Tensor) -> Tensor:
    """As `smooth`, but over what lies inside the grid."""
    return smooth(grid) / smooth(torch.ones_like(grid[:1, :1]))


def mix(first: Tensor, second: Tensor, share: Tensor) -> Tensor:
    """`torch.lerp`, which ONNX would work out twice."""
    return first + share * (second - first)


def pack(symmetric: Tensor, size: int) -> Tensor:
    """The upper triangles of (batch, blocks, size, size), which halves the cost of pooling them."""
    rows, columns = np.triu_indices(size)
    return _picked(symmetric.flatten(2), rows * size + columns)


def unpack(packed: Tensor, size: int) -> Tensor:
    """The inverse of `pack`, with each matrix flattened."""
    places = np.zeros((size, size), np.int64)
    places[np.triu_indices(size)] = np.arange(size * (size + 1) // 2)
    return _picked(packed, np.maximum(places, places.T).ravel())


def _picked(listed: Tensor, channels: NDArray[np.int64]) -> Tensor:
    """Copying whole rows is much quicker than copying single numbers."""
    rows = listed.flatten(0, 1).T.index_select(0, torch.tensor(channels, device=listed.device))
    return rows.T.reshape(listed.shape[0], -1, len(channels))


def solve(matrix: Tensor, right: Tensor, size: int, sides: int = 1) -> Tensor:
    """Solve positive definite systems, (batch, blocks, size, size), for (batch, blocks, size, sides)."""
    if not torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call,unused-ignore]
        solution: Tensor = torch.linalg.solve_ex(matrix, right).result
        return solution
    # ONNX has no solver. Gauss-Jordan needs no pivoting here, and with the blocks last every step is one long vector.
    work = torch.cat([matrix, right], -1).flatten(0, 1).flatten(1).T.reshape(size, size + sides, -1)
    for left in reversed(range(sides, size + sides)):
        column, rest = torch.split(work, [1, left], 1)
        (pivot, below), (row, others) = torch.split(column, [1, size - 1]), torch.split(rest, [1, size - 1])
        row = row / pivot
        work = torch.cat([others - below * row, row])
    return work.flatten(0, 1).T.reshape(right.shape)


def spread(coarse: Tensor, logits: Tensor) -> Tensor:
    """Give each cell a mixture of the 3 x 3 nearest blocks' values, so that colours stop at edges.

    `coarse` is a grid of blocks, and `logits` is (batch, 9, rows / 2, columns / 2).
    """
    padded = functional.pad(coarse, (1, 1, 1, 1), mode="replicate").permute(0, 2, 3, 1)
    shifts = (slice(0, -2), slice(1, -1), slice(2, None))
    neighbours = torch.stack([padded[:, down, across] for down in shifts for across in shifts], 3).flatten(1, 2)
    shares = to_blocks(logits.contiguous().softmax(1).unsqueeze(2))
    return from_blocks(neighbours.transpose(2, 3) @ shares, logits)
