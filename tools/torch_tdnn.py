"""edgesv's Tdnn, in PyTorch for training."""

import torch
from torch import nn
from torch.nn import functional

from edgesv.features.tdnn import Tdnn


class TorchTdnn(nn.Module):
    def __init__(self, inputs: int, width: int, residual_layers: int, outputs: int) -> None:
        super().__init__()
        middle = [nn.Conv1d(width, width, 3, dilation=2**number) for number in range(residual_layers)]
        first = nn.Conv1d(inputs, 2 * width, 3), nn.Conv1d(2 * width, width, 1)
        self.layers = nn.ModuleList([*first, *middle, nn.Conv1d(width, outputs, 1)])

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Batch × row × feature, in and out."""
        with torch.autocast("cpu", torch.bfloat16):
            hidden = self.layers[1](self.layers[0](functional.pad(inputs.mT.bfloat16(), (2, 0))).relu()).relu()
            for layer in self.layers[2:-1]:
                hidden = hidden + layer(functional.pad(hidden, (2 * layer.dilation[0], 0))).relu()
            return self.layers[-1](hidden).mT.float()

    def compiled(self) -> Tdnn:
        rows = ((layer.weight.permute(2, 1, 0).flatten(0, 1), layer.bias[None]) for layer in self.layers)
        return Tdnn([torch.cat(parts).detach().numpy() for parts in rows])
