"""Prints prepacked_tables.txt."""

import torch

torch.manual_seed(0)
ops = torch.ops.quantized
for bits, columns in [(8, 5), (8, 20), (8, 37), (4, 6), (4, 22), (4, 38)]:
    name = "embedding_bag_byte" if bits == 8 else "embedding_bag_4bit"
    table = getattr(ops, f"{name}_prepack")(torch.randn(4, columns))
    lengths = torch.tensor([3, 0, 1, 6])
    ids, weights = torch.randint(4, (10,)), torch.randn(10)
    offsets = lengths.cumsum(0) - lengths
    sums = [getattr(ops, f"{name}_rowwise_offsets")(table, ids, offsets, per_sample_weights=w) for w in (None, weights)]
    print(bits)
    for array in [
        torch.tensor(table.shape),
        table,
        lengths,
        ids,
        weights,
        *sums,
        getattr(ops, f"{name}_unpack")(table),
    ]:
        print(array.numel(), *(f"{x:.9g}" for x in array.flatten().tolist()))
