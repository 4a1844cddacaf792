"""Algorithm 1 in NumPy: literally, as the judge of the Rust core, and vectorised, as its rival in speed."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import savgol_filter


def smooth(cube):
    cube = np.asarray(cube, float)
    return cube if cube.shape[-1] < 11 else uniform_filter1d(savgol_filter(cube, 11, 3), 11, mode="reflect")


def normalise(light):
    low, high = np.percentile(light, [2, 98])
    return 1 - (np.clip(light, low, high) - low) / (high - low) if high > low else np.zeros(light.shape)


def mean_difference(image):
    above, below = image[image > 0.5], image[image < 0.5]
    return above.mean() - below.mean() if above.size and below.size else 0.0


def score(cube, bands):
    return mean_difference(normalise(cube[..., bands].mean(axis=-1)))


def select_literally(cube):
    pool, order, curve = list(range(cube.shape[-1])), [], []
    while pool:
        scores = [score(cube, [*order, band]) for band in pool]
        order.append(pool.pop(int(np.argmax(scores))))
        curve.append(max(scores))
    return order, curve


def select_vectorised(cube):
    """A running sum, all candidates sorted at once in one buffer, and no temporary that can be avoided."""
    candidates = cube.reshape(-1, cube.shape[-1]).T.copy()
    pool, count = list(range(len(candidates))), candidates.shape[1]
    total, buffer, order, curve = np.zeros(count), np.empty_like(candidates), [], []
    rank, fraction = int(0.02 * (count - 1)), 0.02 * (count - 1) % 1
    while pool:
        sums = np.add(candidates[: len(pool)], total, out=buffer[: len(pool)])
        sums.sort()
        low = sums[:, rank] + fraction * (sums[:, rank + 1] - sums[:, rank])
        high = sums[:, -1 - rank] + fraction * (sums[:, -2 - rank] - sums[:, -1 - rank])
        sums[:, : rank + 1], sums[:, -1 - rank :] = low[:, None], high[:, None]
        split = (sums > (low + high)[:, None] / 2).argmax(axis=1)
        starts = np.arange(len(pool)) * count
        halves = np.add.reduceat(sums.ravel(), np.column_stack([starts, starts + split]).ravel())
        scores = (halves[1::2] / (count - split) - halves[::2] / split) / (high - low)
        best = int(scores.argmax())
        total += candidates[best]
        order.append(pool[best])
        curve.append(scores[best])
        candidates[best], pool[best] = candidates[len(pool) - 1], pool[-1]
        pool.pop()
    return order, curve
