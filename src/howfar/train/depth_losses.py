"""Losses on maps (B, H, W). The truth is NaN where unknown, and each loss stays finite without any.

Each is worked out an image at a time and then averaged, so that devices agree with one.
"""

import torch
from torch import Tensor
from torch.nn import functional

_EPSILON = 1e-6


def masked_mean(values: Tensor, valid: Tensor) -> Tensor:
    """(B,). `values` must be finite everywhere."""
    return (values * valid).sum((1, 2)) / valid.sum((1, 2)).clamp(min=1)


def error_of(predicted: Tensor, true: Tensor) -> tuple[Tensor, Tensor]:
    """The difference, zero where unknown, and where it is known."""
    valid = true.isfinite()
    return (predicted - true.nan_to_num()) * valid, valid


def shrunk(true: Tensor, like: Tensor) -> Tensor:
    """At another map's size, without blending across edges or holes."""
    smaller: Tensor = functional.interpolate(true[:, None], like.shape[-2:], mode="nearest-exact")
    return smaller[:, 0]


def silog(log_predicted: Tensor, log_true: Tensor) -> Tensor:
    error, valid = error_of(log_predicted, log_true)
    return (
        (masked_mean(error**2, valid) - 0.5 * masked_mean(error, valid) ** 2 + _EPSILON)
        .sqrt()
        .mean()
    )


def log_l1(log_predicted: Tensor, log_true: Tensor) -> Tensor:
    """Half of it is blind to each image's scale, as SiLog's is."""
    error, valid = error_of(log_predicted, log_true)
    centred = error - masked_mean(error, valid)[:, None, None]
    return masked_mean(error.abs() + centred.abs(), valid).mean() / 2


def gradient_matching(log_predicted: Tensor, log_true: Tensor) -> Tensor:
    """At four scales."""
    error, valid = error_of(log_predicted, log_true)
    terms = []
    for step in (1, 2, 4, 8):
        e, v = error[:, ::step, ::step], valid[:, ::step, ::step]
        terms += [masked_mean(e.diff(dim=1).abs(), v[:, 1:] & v[:, :-1])]
        terms += [masked_mean(e.diff(dim=2).abs(), v[..., 1:] & v[..., :-1])]
    return torch.stack(terms).sum(0).mean()


def laplace(error: Tensor, log_spread: Tensor) -> Tensor:
    """Trains the spread alone."""
    return (error.detach().abs() + 0.005) * (-log_spread).exp() + log_spread


def berhu(predicted: Tensor, true: Tensor) -> Tensor:
    """L1 up to a fifth of the batch's largest error, and quadratic beyond."""
    error, valid = error_of(predicted, true)
    size = error.abs()
    knee = (0.2 * size.max()).clamp(min=_EPSILON)
    return masked_mean(
        torch.where(size <= knee, size, (size**2 + knee**2) / (2 * knee)), valid
    ).mean()


def smoothness(predicted: Tensor, image: Tensor) -> Tensor:
    """Depth may change where the image (B, 3, H, W) does."""
    relative = predicted / (predicted.mean((1, 2), keepdim=True) + _EPSILON)
    terms = [
        (relative.diff(dim=d).abs() * (-image.diff(dim=d).abs().mean(1)).exp()).mean()
        for d in (-1, -2)
    ]
    return terms[0] + terms[1]


def content(predicted: Tensor, true: Tensor) -> Tensor:
    """DAR-MDE's: L1, SSIM and squared error."""
    error, valid = error_of(predicted, true)
    pair = predicted, true.nan_to_num()

    def local(values: Tensor) -> Tensor:
        return functional.avg_pool2d(values, 3, 1)

    x, y = map(local, pair)
    variances = local(pair[0] ** 2 + pair[1] ** 2) - x**2 - y**2
    alike = (2 * x * y + 0.01**2) * (2 * (local(pair[0] * pair[1]) - x * y) + 0.03**2)
    ssim = alike / ((x**2 + y**2 + 0.01**2) * (variances + 0.03**2))
    return (
        masked_mean(error.abs() + error**2, valid)
        + masked_mean((1 - ssim) / 2, _whole_stencils(valid))
    ).mean()


def curvilinear_saliency(depth: Tensor) -> Tensor:
    """The gap between the surface's principal curvatures, (B, H - 2, W - 2).

    This is a reconstruction: the paper names the quantity but gives no formula.
    """

    def at(down: int, across: int) -> Tensor:
        return depth[
            :, 1 + down : depth.shape[1] - 1 + down, 1 + across : depth.shape[2] - 1 + across
        ]

    p, q = (at(0, 1) - at(0, -1)) / 2, (at(1, 0) - at(-1, 0)) / 2
    xx, yy = at(0, 1) + at(0, -1) - 2 * at(0, 0), at(1, 0) + at(-1, 0) - 2 * at(0, 0)
    xy = (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 4
    slope = 1 + p**2 + q**2
    trace = (1 + q**2) * xx + (1 + p**2) * yy - 2 * p * q * xy
    gap: Tensor = (
        (trace**2 - 4 * slope * (xx * yy - xy**2)).clamp(min=0) + _EPSILON**2
    ).sqrt() / slope**1.5
    return gap


def saliency_loss(predicted: Tensor, true: Tensor) -> Tensor:
    gap = curvilinear_saliency(predicted) - curvilinear_saliency(true.nan_to_num())
    return masked_mean(gap.abs(), _whole_stencils(true.isfinite())).mean()


def _whole_stencils(valid: Tensor) -> Tensor:
    whole: Tensor = functional.max_pool2d((~valid).float(), 3, 1) == 0
    return whole
