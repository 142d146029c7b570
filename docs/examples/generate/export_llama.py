"""Writes a Llama model's weights and vocabulary, some prompts, and transformers' greedy answers, as raw arrays."""

import argparse
from pathlib import Path

import torch
from exporting import catted, lines_of, write
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.convert_slow_tokenizer import bytes_to_unicode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder")
    parser.add_argument("--prompts", type=lines_of, default=str(Path(__file__).parent / "prompts.txt"), help="a file")
    parser.add_argument("--new-tokens", type=int, default=48, help="the most that an answer may have")
    parser.add_argument("--top-p", type=float, help="sample, and so check nothing")
    parser.add_argument("--seed", type=int, default=0, help="for --top-p")
    arguments = parser.parse_args()
    is_greedy = arguments.top_p is None
    if arguments.new_tokens < 1:
        parser.error(f"--new-tokens is {arguments.new_tokens}, but must be at least 1")
    if not is_greedy and not 0 < arguments.top_p <= 1:
        parser.error(f"--top-p is {arguments.top_p}, but must be above 0 and at most 1")

    torch.set_grad_enabled(False)
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32).eval()
    config = model.config
    is_llama = config.model_type == "llama" and config.hidden_act == "silu"
    if not is_llama or config.attention_bias or config.mlp_bias or model.model.rotary_emb.rope_type != "default":
        parser.error(f"{arguments.model} is not a Llama model with SiLU, no biases and plain rotary embeddings")

    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    byte_of = {letter: byte for byte, letter in bytes_to_unicode().items()}
    pieces = [piece or "" for piece in tokenizer.convert_ids_to_tokens(range(config.vocab_size))]
    if not tokenizer.chat_template or not set("".join(pieces)) <= byte_of.keys():
        parser.error(f"{arguments.model} needs a chat template and a byte-level vocabulary")
    special = set(tokenizer.all_special_tokens)
    vocabulary = [[] if piece in special else [byte_of[letter] for letter in piece] for piece in pieces]

    chats = [[{"role": "user", "content": line}] for line in arguments.prompts]
    prompts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, return_dict=True)["input_ids"]
    longest = max(map(len, prompts)) + arguments.new_tokens
    if longest > config.max_position_embeddings:
        parser.error(f"a prompt and its answer may take {longest} tokens, of {config.max_position_embeddings}")

    def answer(prompt: list[int]) -> list[int]:
        ids = torch.tensor([prompt])
        greedy = {"do_sample": False, "repetition_penalty": 1.0, "max_new_tokens": arguments.new_tokens}
        return list(model.generate(ids, attention_mask=torch.ones_like(ids), **greedy)[0, len(prompt) :].tolist())

    sizes = [config.num_hidden_layers, config.hidden_size, config.num_key_value_heads, config.head_dim]
    write(
        arguments.out,
        {
            **model.state_dict(),
            "sizes": torch.tensor(sizes),
            "epsilon": torch.tensor([config.rms_norm_eps]),
            "frequencies": model.model.rotary_emb.inv_freq,
            "stops": torch.tensor(model.generation_config.eos_token_id),
            "new_tokens": torch.tensor([arguments.new_tokens]),
            "top_p": torch.tensor([] if is_greedy else [arguments.top_p]),
            "seed": torch.tensor([arguments.seed]),
            **catted("vocabulary", vocabulary, torch.uint8),
            **catted("questions", [list(line.encode()) for line in arguments.prompts], torch.uint8),
            **catted("prompts", prompts),
            **catted("reference", [answer(prompt) for prompt in prompts] if is_greedy else []),
        },
    )


if __name__ == "__main__":
    main()
