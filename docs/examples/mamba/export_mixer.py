"""Writes the seeded weights of a MambaMixer, three sequences, and its results for each of them alone."""

import sys
from pathlib import Path

import torch
from exporting import write
from transformers.models.mamba.modeling_mamba import MambaConfig, MambaMixer

torch.manual_seed(0)
torch.set_grad_enabled(False)
mixer = MambaMixer(MambaConfig(hidden_size=24, expand=2, state_size=16, conv_kernel=4, time_step_rank=2), 0).eval()
for parameter in mixer.parameters():
    parameter.uniform_(-0.5, 0.5)
sequences = [torch.randn(length, 24) for length in (40, 2, 17)]
expected = torch.cat([mixer(hidden[None])[0] for hidden in sequences])
write(Path(sys.argv[1]), dict(mixer.named_parameters()) | {"hidden": torch.cat(sequences), "expected": expected})
