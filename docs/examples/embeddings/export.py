"""Writes a BERT or MPNet model's weights, some sentences' tokens, and PyTorch's embeddings of them, as raw arrays."""

import argparse
from pathlib import Path

import torch
from exporting import catted, lines_of, write
from transformers import AutoModel, AutoTokenizer, MPNetModel

BERT_NAMES = {
    "attention.attn.q": "attention.self.query",
    "attention.attn.k": "attention.self.key",
    "attention.attn.v": "attention.self.value",
    "attention.attn.o": "attention.output.dense",
    "attention.LayerNorm": "attention.output.LayerNorm",
}


def mpnet_as_bert(model: MPNetModel) -> dict[str, torch.Tensor]:
    """MPNet is BERT with a bias for each distance, no token types, and positions that start after the padding's."""
    arrays = {}
    for name, array in model.state_dict().items():
        for theirs, ours in BERT_NAMES.items():
            name = name.replace(theirs, ours)
        arrays[name] = array
    positions = model.embeddings.position_embeddings
    reach = 128  # all farther keys share the last bucket
    buckets = model.encoder.relative_position_bucket(torch.arange(-reach, reach + 1), max_distance=reach)
    return arrays | {
        "embeddings.position_embeddings.weight": positions.weight[positions.padding_idx + 1 :],
        "embeddings.token_type_embeddings.weight": torch.zeros(model.config.hidden_size),
        "distance_bias": model.encoder.relative_attention_bias(buckets).T,
    }


def main() -> None:
    readme = Path(__file__).parents[3] / "README.md"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2", help="a name or a folder")
    parser.add_argument("--sentences", type=lines_of, default=str(readme), help="a file with one a line")
    arguments = parser.parse_args()

    torch.set_grad_enabled(False)
    model = AutoModel.from_pretrained(arguments.model).float().eval()
    config = model.config
    if config.model_type not in {"bert", "mpnet"} or config.hidden_act != "gelu":
        parser.error(f"{arguments.model} is not a BERT or MPNet model with GELU")
    weights = mpnet_as_bert(model) if config.model_type == "mpnet" else model.state_dict()
    longest = len(weights["embeddings.position_embeddings.weight"])
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    tokens = tokenizer(arguments.sentences, truncation=True, max_length=longest)["input_ids"]
    pooled = [model(torch.tensor([ids])).last_hidden_state[0].mean(0) for ids in tokens]

    write(
        arguments.out,
        {
            "distance_bias": torch.empty(0),
            **weights,
            "sizes": torch.tensor([config.num_hidden_layers, config.num_attention_heads, config.hidden_size]),
            "epsilon": torch.tensor([config.layer_norm_eps]),
            **catted("tokens", tokens),
            "reference": torch.nn.functional.normalize(torch.stack(pooled)),
        },
    )


if __name__ == "__main__":
    main()
