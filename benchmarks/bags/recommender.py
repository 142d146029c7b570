"""Races the recommender job against FBGEMM's table-batched CPU module, on the same tables. See ../peers/run."""

import argparse
import ctypes
import itertools
import statistics
import time
from collections.abc import Callable

import torch
from fbgemm_gpu.split_embedding_configs import SparseType
from fbgemm_gpu.split_table_batched_embeddings_ops_common import EmbeddingLocation
from fbgemm_gpu.split_table_batched_embeddings_ops_inference import IntNBitTableBatchedEmbeddingBagsCodegen

FEATURES = 26
COLUMNS = 128
TYPES = {512: SparseType.FP32, 256: SparseType.FP16, 136: SparseType.INT8, 68: SparseType.INT4}  # by a row's bytes
ROUNDS = 15


def array_of(library: ctypes.CDLL, name: str, i: int = 0) -> torch.Tensor:
    """Bytes that the job owns, or none."""
    shape = (ctypes.c_int64 * 2)()
    address = library.job_array(name.encode(), ctypes.c_size_t(i), shape)
    if address is None:
        return torch.empty(0)
    memory = (ctypes.c_char * (shape[0] * shape[1])).from_address(address)
    return torch.frombuffer(memory, dtype=torch.uint8).view(*shape)


def module_of(tables: list[torch.Tensor]) -> torch.nn.Module:
    """Its rows begin with an fp16 scale and bias, which hold the job's exactly."""
    specs = [("", len(table), COLUMNS, TYPES[table.shape[1]], EmbeddingLocation.HOST) for table in tables]
    module = IntNBitTableBatchedEmbeddingBagsCodegen(specs, device="cpu", output_dtype=SparseType.FP32)
    module.initialize_weights()
    for table, (codes, factors) in zip(tables, module.split_embedding_weights(), strict=True):
        codes.copy_(table[:, : codes.shape[1]])
        if factors is not None:
            tail = table[:, codes.shape[1] :].contiguous()
            factors.copy_(tail.view(torch.float).half().view(torch.uint8) if tail.shape[1] == 8 else tail)
    return module


def seconds(call: Callable[[], object]) -> float:
    time.sleep(0.01 * (torch.get_num_threads() > 1))  # the other side's threads fall asleep
    call()
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def race(library: ctypes.CDLL, samples: int, rows: int) -> None:
    library.make_job(ctypes.c_int64(samples), ctypes.c_int64(rows))
    module = module_of([array_of(library, "table", f) for f in range(FEATURES)])

    def requests(name: str) -> list[torch.Tensor]:
        arrays = itertools.takewhile(len, (array_of(library, name, i) for i in itertools.count()))
        return [array[0].view(torch.int32) for array in arrays]

    lengths, ids = requests("lengths"), requests("ids")
    order = torch.arange(samples * FEATURES, dtype=torch.int32).view(samples, FEATURES).t().flatten()

    def merge() -> tuple[torch.Tensor, torch.Tensor]:
        sizes, values, _ = torch.ops.fbgemm.permute_1D_sparse_data(order, torch.cat(lengths), torch.cat(ids))
        return values, torch.ops.fbgemm.asynchronous_complete_cumsum(sizes)

    merged = merge()
    library.run_job(True)
    torch.testing.assert_close(array_of(library, "pooled").view(torch.float), module(*merged), rtol=1e-4, atol=1e-3)
    whole = statistics.median(
        seconds(lambda: module(*merge())) / seconds(lambda: library.run_job(True)) for _ in range(ROUNDS)
    )
    pooling = statistics.median(
        seconds(lambda: module(*merged)) / seconds(lambda: library.run_job(False)) for _ in range(ROUNDS)
    )
    print(f"recommender, {samples} samples, up to {rows:,} rows a table: {whole:.2f}; pooling alone {pooling:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    torch.set_num_threads(arguments.threads)
    library = ctypes.CDLL(arguments.library)
    library.job_array.restype = ctypes.c_void_p
    library.use(arguments.threads, b"")
    for samples, rows in itertools.product((128, 2048), (20_000, 2_000_000)):
        race(library, samples, rows)


if __name__ == "__main__":
    main()
