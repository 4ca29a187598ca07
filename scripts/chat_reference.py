"""Prints what transformers makes of a prompt, as the JSON that the chat example's tests compare with.

usage: chat_reference.py FOLDER COUNT (MESSAGE | TOKEN...)
"""

import json
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

SAMPLED_LOGITS = 16


def prompt_of(folder: str, arguments: list[str]) -> list[int]:
    if all(argument.isdigit() for argument in arguments):
        return [int(argument) for argument in arguments]
    tokenizer = AutoTokenizer.from_pretrained(folder)
    messages = [{"role": "user", "content": arguments[0]}]
    text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    return tokenizer(text, add_special_tokens=False).input_ids


@torch.no_grad()
def main(folder: str, count: str, *arguments: str) -> None:
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    prompt = prompt_of(folder, list(arguments))
    stride = model.config.vocab_size // SAMPLED_LOGITS
    tokens: list[int] = []
    steps = []
    for _ in range(int(count)):
        logits = model(torch.tensor([prompt + tokens])).logits[0, -1]
        tokens.append(int(logits.argmax()))
        sample = [round(value, 5) for value in logits[::stride].tolist()]
        steps.append(json.dumps({"token": tokens[-1], "best": round(float(logits.max()), 5), "sample": sample}))
    print(f'{{"prompt": {prompt}, "stride": {stride}, "steps": [\n' + ",\n".join(steps) + "\n]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
