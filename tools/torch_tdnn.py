"""edgesv's Tdnn, in PyTorch for training."""

import torch
from torch import nn
from torch.nn import functional

from edgesv.features.tdnn import Tdnn


def _taps(rows: torch.Tensor, dilation: int) -> torch.Tensor:
    padded = functional.pad(rows, (0, 0, 2 * dilation, 0))
    return torch.cat([padded[:, : -2 * dilation], padded[:, dilation:-dilation], rows], dim=2)


class TorchTdnn(nn.Module):
    def __init__(self, inputs: int, width: int, residual_layers: int, outputs: int) -> None:
        super().__init__()
        first = nn.Linear(3 * inputs, 2 * width), nn.Linear(2 * width, width)
        middle = [nn.Linear(3 * width, width) for _ in range(residual_layers)]
        self.layers = nn.ModuleList([*first, *middle, nn.Linear(width, outputs)])

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Batch × row × feature, in and out."""
        with torch.autocast("cpu", torch.bfloat16):
            hidden = self.layers[1](self.layers[0](_taps(inputs.bfloat16(), 1)).relu()).relu()
            for number, layer in enumerate(self.layers[2:-1]):
                hidden = hidden + layer(_taps(hidden, 2**number)).relu()
            return self.layers[-1](hidden).float()

    def compiled(self) -> Tdnn:
        return Tdnn([torch.cat([layer.weight.T, layer.bias[None]]).detach().numpy() for layer in self.layers])
