"""Writes a BERT model's weights, the tokens of some sentences, and PyTorch's embeddings of them, as raw arrays."""

import argparse
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2", help="a name or a folder")
    parser.add_argument("--sentences", type=Path, default=Path(__file__).parents[3] / "README.md", help="one a line")
    arguments = parser.parse_args()
    lines = [line.strip() for line in arguments.sentences.read_text("utf-8-sig").splitlines() if line.strip()]
    if not lines:
        parser.error(f"{arguments.sentences} has no sentences")

    torch.set_grad_enabled(False)
    model = AutoModel.from_pretrained(arguments.model).float().eval()
    config = model.config
    if (config.model_type, config.hidden_act) != ("bert", "gelu"):
        parser.error(f"{arguments.model} is not a BERT model with GELU")
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    tokens = tokenizer(lines, truncation=True, max_length=config.max_position_embeddings)["input_ids"]
    pooled = [model(torch.tensor([ids])).last_hidden_state[0].mean(0) for ids in tokens]

    arrays = model.state_dict() | {
        "sizes": torch.tensor([config.num_hidden_layers, config.num_attention_heads, config.hidden_size]),
        "epsilon": torch.tensor([config.layer_norm_eps]),
        "lengths": torch.tensor([len(ids) for ids in tokens]),
        "tokens": torch.tensor([token for ids in tokens for token in ids]),
        "reference": torch.nn.functional.normalize(torch.stack(pooled)),
    }
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        array.numpy().tofile(arguments.out / name)


if __name__ == "__main__":
    main()
