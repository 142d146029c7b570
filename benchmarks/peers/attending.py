"""The peers' attention. A row of the inputs is a query, a key and a value of several heads, in that order."""

from typing import Any

import torch
from peers import Call, Finished, Inputs, Row
from torch.nn.functional import scaled_dot_product_attention as attention

HEADS = 4
# One batch for each column of the table, in place of the workloads.
LONG = ([300, 400, 500] * 4, [800, 1000, 1200], [1800, 2200], [4000])


def multi_head_session(runtime: Any, masked: bool) -> Any:  # noqa: ANN401
    from onnx import TensorProto, helper

    names = ["q", "k", "v"]
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
    if masked:
        names += ["", "lengths"]
        inputs.append(helper.make_tensor_value_info("lengths", TensorProto.INT32, None))
    node = helper.make_node("MultiHeadAttention", names, ["out"], domain="com.microsoft", num_heads=HEADS)
    out = helper.make_tensor_value_info("out", TensorProto.FLOAT, None)
    sets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(helper.make_graph([node], "attention", inputs, [out]), opset_imports=sets, ir_version=8)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it takes a core from the next side
    return runtime.InferenceSession(model.SerializeToString(), options)


def attention_rows(found: dict[str, Any]) -> list[Row]:
    def calls(i: Inputs) -> dict[str, Call]:
        def parts(x: torch.Tensor) -> list[torch.Tensor]:
            return [part.contiguous() for part in x.chunk(3, -1)]

        def by_head(x: torch.Tensor) -> torch.Tensor:
            return x.unflatten(-1, (HEADS, -1)).transpose(1, 2)

        each, padded = [parts(rows[None]) for rows in i.views], parts(i.padded)
        each_by_head, padded_by_head = [[*map(by_head, qkv)] for qkv in each], [*map(by_head, padded)]
        nested = [torch.nested.nested_tensor([qkv[k][0] for qkv in each_by_head]) for k in range(3)]
        result: dict[str, Call] = {
            "PyTorch: each sequence": Finished(
                lambda: [attention(*qkv) for qkv in each_by_head], lambda r: torch.cat(r, 2).transpose(1, 2)
            ),
            "PyTorch: padded": Finished(
                lambda: attention(*padded_by_head, i.mask[:, None, None]), lambda r: r.transpose(1, 2)[i.mask]
            ),
            "PyTorch: nested": Finished(lambda: attention(*nested), lambda r: torch.cat(r.unbind(), 1).transpose(0, 1)),
        }
        if runtime := found.get("ONNX Runtime"):
            plain, masked = multi_head_session(runtime, False), multi_head_session(runtime, True)
            *feeds, feed = ({key: x.numpy() for key, x in zip("qkv", qkv, strict=True)} for qkv in [*each, padded])
            feed["lengths"] = i.lengths.int().numpy()
            result["ONNX Runtime: each sequence"] = Finished(
                lambda: [plain.run(None, one)[0] for one in feeds], lambda r: torch.cat([*map(torch.tensor, r)], 1)
            )
            result["ONNX Runtime: padded"] = Finished(
                lambda: masked.run(None, feed)[0], lambda r: torch.tensor(r)[i.mask]
            )
        return result

    def biased_calls(i: Inputs) -> dict[str, Call]:
        def by_head(x: torch.Tensor) -> list[torch.Tensor]:
            return [part.contiguous().unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in x.chunk(3, -1)]

        each = [[*by_head(rows[None]), i.bias[..., : len(rows), : len(rows)].contiguous()] for rows in i.views]
        padded = [*by_head(i.padded), i.bias.masked_fill(~i.mask[:, None, None], -torch.inf)]
        return {
            "PyTorch: each sequence": Finished(
                lambda: [attention(*given) for given in each], lambda r: torch.cat(r, 2).transpose(1, 2)
            ),
            "PyTorch: padded": Finished(lambda: attention(*padded), lambda r: r.transpose(1, 2)[i.mask]),
        }

    return [
        Row("attention", calls, (32, 64, 128), pads=True, attends=True),
        Row("long attention", calls, (64, 128), pads=True, attends=True, lengths=LONG),
        Row("long attention with a bias", biased_calls, (64, 128), pads=True, attends=True, lengths=LONG, biased=True),
    ]
