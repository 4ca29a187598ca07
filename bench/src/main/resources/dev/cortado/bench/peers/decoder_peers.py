"""A decoder of Llama-3.2-1B's shape in PyTorch, in FP16. It prints the seconds that each kind of step takes."""

import math
import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

WIDTH, HIDDEN, LAYERS, HEADS, KEY_HEADS, VOCABULARY, POSITION = 2048, 8192, 16, 32, 8, 128256, 512
HEAD_SIZE = WIDTH // HEADS
HALVES = {"device": "cuda", "dtype": torch.float16}

Step = Callable[[], Tensor]


def weights(rows: int, columns: int) -> Tensor:
    spread = math.sqrt(3 / columns)
    return torch.empty(rows, columns, **HALVES).uniform_(-spread, spread)


def llama(count: int, position: int) -> Step:
    """A step over `count` tokens from a position that stays fixed."""
    key_width, end = KEY_HEADS * HEAD_SIZE, position + count
    embedding, gain = weights(VOCABULARY, WIDTH), torch.ones(WIDTH, **HALVES)
    attention = [(WIDTH, WIDTH), (key_width, WIDTH), (key_width, WIDTH), (WIDTH, WIDTH)]
    shapes = [*attention, (HIDDEN, WIDTH), (HIDDEN, WIDTH), (WIDTH, HIDDEN)]
    layers = [[weights(*shape) for shape in shapes] for _ in range(LAYERS)]
    cache = torch.randn(LAYERS, 2, 1, KEY_HEADS, end, HEAD_SIZE, **HALVES)
    frequencies = 500000.0 ** (-torch.arange(0, HEAD_SIZE, 2, device="cuda") / HEAD_SIZE)
    angles = torch.arange(position, end, device="cuda")[:, None] * frequencies
    cos, sin = angles.cos().repeat(1, 2).half(), torch.cat([-angles.sin(), angles.sin()], -1).half()
    tokens = torch.randint(VOCABULARY, (count,), device="cuda")

    def heads(x: Tensor, matrix: Tensor) -> Tensor:
        return functional.linear(x, matrix).view(1, count, -1, HEAD_SIZE).transpose(1, 2)

    def rotated(x: Tensor) -> Tensor:
        return torch.addcmul(x * cos, x.roll(HEAD_SIZE // 2, -1), sin)

    def normalised(x: Tensor) -> Tensor:
        return functional.rms_norm(x, (WIDTH,), gain, 1e-5)

    @torch.no_grad()
    def step() -> Tensor:
        x = functional.embedding(tokens, embedding)
        for (keys, values), (query, key, value, output, gate, up, down) in zip(cache, layers, strict=True):
            normal = normalised(x)
            queries = rotated(heads(normal, query))
            keys[:, :, position:] = rotated(heads(normal, key))
            values[:, :, position:] = heads(normal, value)
            seen = functional.scaled_dot_product_attention(queries, keys, values, is_causal=count > 1, enable_gqa=True)
            x = x + functional.linear(seen.transpose(1, 2).reshape(count, WIDTH), output)
            normal = normalised(x)
            gated = functional.silu(functional.linear(normal, gate)) * functional.linear(normal, up)
            x = x + functional.linear(gated, down)
        return functional.linear(normalised(x[-1:]), embedding).argmax(-1)

    return step


def as_graph(step: Step) -> Step:
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = step()

    # The step's tensors must outlive the graph.
    def replay(_owner: Step = step) -> Tensor:
        graph.replay()
        return result

    return replay


def report(name: str, step: Step) -> None:
    """Copying the token to the host is the wait. The counts are those of Bench.medianSeconds."""
    seconds = []
    for _ in range(5 + 31):
        start = time.perf_counter()
        step().cpu()
        seconds.append(time.perf_counter() - start)
    print(name, statistics.median(seconds[5:]), flush=True)


report("prompt", llama(POSITION, 0))
report("token", as_graph(llama(1, POSITION)))
