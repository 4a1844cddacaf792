"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each weight's gradient covariance.

On small regression networks it needs several times fewer steps than Adam, which matters when training on one core.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_VARIANCE_DECAY = 0.99
_STEPS_PER_BASIS = 20


class Soap(torch.optim.Optimizer):
    """The optimiser. A kernel counts as (outputs, inputs, taps), with one basis for each of those axes."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float = 0.01) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Move every parameter that has a gradient."""
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is None:
                    continue
                gradient = parameter.grad
                if gradient.ndim > 2:
                    gradient = gradient.flatten(2).squeeze(2)
                direction = _direction(gradient.contiguous(), self.state[parameter])
                if parameter.ndim > 1:
                    parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(direction.reshape(parameter.shape), alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    axes = range(gradient.ndim if gradient.ndim > 1 else 0)
    if not state:
        state.update(step=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        for axis in axes:
            state[f"covariance{axis}"] = torch.zeros(gradient.shape[axis], gradient.shape[axis]).to(gradient)
            state[f"basis{axis}"] = torch.eye(gradient.shape[axis]).to(gradient)
    state["step"] = step = int(state["step"]) + 1
    bases = [state[f"basis{axis}"] for axis in axes]
    rotated = _rotate(gradient, bases)
    state["mean"].lerp_(rotated, 1 - _MOMENTUM)
    state["square"].lerp_(rotated.square(), 1 - _VARIANCE_DECAY)
    spread = (state["square"] / (1 - _VARIANCE_DECAY**step)).sqrt_().add_(1e-10)
    # A new basis can meet a variance left from the old one; the clamp keeps that step sane.
    scaled = (state["mean"] / spread).div_(1 - _MOMENTUM**step).clamp_(-2, 2)
    direction = _rotate(scaled, [basis.T for basis in bases])
    for axis in axes:
        rows = gradient.movedim(axis, 0).flatten(1)
        state[f"covariance{axis}"].addmm_(rows, rows.T, beta=_VARIANCE_DECAY)
        if step % _STEPS_PER_BASIS == 1:
            _renew_basis(state, axis)
    return direction


def _rotate(tensor: Tensor, bases: list[Tensor]) -> Tensor:
    """Apply one basis to each axis. Each product moves its axis to the end, so the order comes full circle."""
    for basis in bases:
        tensor = (tensor.flatten(1).T @ basis).view(*tensor.shape[1:], -1)
    return tensor


def _renew_basis(state: dict[str, Any], axis: int) -> None:
    """One round of power iteration, with the moments carried over to the new directions."""
    covariance, old = state[f"covariance{axis}"], state[f"basis{axis}"]
    covariance = covariance / (covariance.trace() + 1e-30) + 1e-8 * torch.eye(len(old)).to(old)
    image = covariance @ old
    order = (old * image).sum(0).argsort(descending=True)
    state[f"basis{axis}"] = new = torch.linalg.qr(image[:, order]).Q
    turn = old.T @ new
    for moment, change in (("mean", turn), ("square", turn.square())):
        state[moment] = (state[moment].movedim(axis, -1) @ change).movedim(-1, axis).contiguous()
