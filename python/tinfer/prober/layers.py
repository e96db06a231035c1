"""Models with layers of the sizes that real ones have, and the calls that using them makes.

They need nothing but PyTorch. A seed chooses their widths, and the sizes of their inputs.
"""

from collections.abc import Callable
from random import Random

import torch
from torch import nn
from torch.nn import functional

from tinfer.prober.calls import Call
from tinfer.prober.record import Recorder

Example = tuple[nn.Module, torch.Tensor]


class _Residual(nn.Sequential):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        branch: torch.Tensor = super().forward(input)  # type: ignore[no-untyped-call]
        return input + branch


class _Decoder(nn.Module):
    """One block of a language model, with rotary positions and shared keys."""

    def __init__(self, width: int, words: int):
        super().__init__()
        self.embed, self.norm = nn.Embedding(words, width), nn.RMSNorm(width)
        self.mix, self.widen = nn.Linear(width, 2 * width), nn.Linear(width, 4 * width, bias=False)
        self.narrow, self.head = nn.Linear(2 * width, width), nn.Linear(width, words, bias=False)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        hidden = self.embed(tokens)
        heads = self.mix(self.norm(hidden)).unflatten(-1, (-1, 64)).transpose(1, 2)
        angles = torch.outer(torch.arange(tokens.shape[1]).float(), torch.logspace(0, -4, 64))
        first, second = heads.chunk(2, -1)
        heads = heads * angles.cos() + torch.cat([-second, first], -1) * angles.sin()
        query, shared = heads.chunk(2, 1)
        key, value = shared.chunk(2, 1)
        attended = functional.scaled_dot_product_attention(
            query, key, value, is_causal=True, enable_gqa=True
        )
        hidden = hidden + attended.transpose(1, 2).flatten(2)
        gate, value = self.widen(hidden).chunk(2, -1)
        logits = self.head(self.narrow(functional.silu(gate) * value))
        return functional.cross_entropy(logits[:, :-1].flatten(0, 1), tokens[:, 1:].flatten())


class _Recurrent(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.lstm = nn.LSTM(width, width, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(2 * width, width, batch_first=True)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return functional.log_softmax(self.gru(self.lstm(frames)[0])[0], -1)


def _images(random: Random, channels: int, *sides: int) -> torch.Tensor:
    side = random.choice(sides)
    return torch.randn(random.choice((1, 2, 4)), channels, side, side)


def _classifier(random: Random) -> Example:
    width = random.choice((48, 64, 96))
    inverted = _Residual(
        nn.Conv2d(width, 4 * width, 1, bias=False),
        nn.Hardswish(),
        nn.Conv2d(4 * width, 4 * width, 5, padding=2, groups=4 * width),
        nn.BatchNorm2d(4 * width),
        nn.Conv2d(4 * width, width, 1),
    )
    model = nn.Sequential(
        nn.Conv2d(3, width, 7, 2, 3, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(3, 2, 1),
        nn.Conv2d(width, width, 3, 2, 1),
        inverted,
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Dropout(),
        nn.Linear(width, 1000),
    )
    return model, _images(random, 3, 160, 192, 224)


def _segmenter(random: Random) -> Example:
    width = random.choice((32, 64))
    model = nn.Sequential(
        nn.ReflectionPad2d(2),
        nn.Conv2d(4, width, 3, dilation=2),
        nn.GroupNorm(8, width),
        nn.SiLU(),
        nn.AvgPool2d(4),
        nn.ConvTranspose2d(width, width, 4, 2, 1),
        nn.InstanceNorm2d(width, affine=True),
        nn.LeakyReLU(),
        nn.PixelShuffle(2),
        nn.Upsample(scale_factor=2, mode="bilinear"),
    )
    return model, _images(random, 4, 48, 64, 96)


def _video(random: Random) -> Example:
    width = random.choice((16, 32))
    layers = nn.Conv3d(3, width, 3, (1, 2, 2), 1), nn.BatchNorm3d(width), nn.MaxPool3d(2)
    return nn.Sequential(*layers), torch.randn(2, 3, random.choice((4, 8)), 56, 56)


def _speech(random: Random) -> Example:
    width = random.choice((128, 256))
    model = nn.Sequential(nn.Conv1d(80, 24, 3, 2, 1), nn.GELU(), _Recurrent(width))
    return model, torch.randn(random.choice((1, 4)), 80, 2 * width)


def _encoder(random: Random) -> Example:
    width = random.choice((384, 512, 768))
    layer = nn.TransformerEncoderLayer(width, width // 64, 2 * width, batch_first=True)
    return layer, torch.randn(random.choice((1, 2)), random.choice((77, 128, 197)), width)


def _decoder(random: Random) -> Example:
    model = _Decoder(random.choice((256, 512)), words=2000)
    return model, torch.randint(2000, (random.choice((1, 2)), random.choice((96, 128, 200))))


MODELS: dict[str, Callable[[Random], Example]] = {
    "classifier": _classifier,
    "segmenter": _segmenter,
    "video": _video,
    "speech": _speech,
    "encoder": _encoder,
    "decoder": _decoder,
}


def calls_of(seed: int, name: str) -> list[Call]:
    """Of a training step and an evaluation, without autocast and with it."""
    torch.manual_seed(seed)
    model, given = MODELS[name](Random(f"{seed} {name}"))
    optimizer = torch.optim.AdamW(model.parameters())
    with Recorder(with_fake=False) as recorder:
        for is_mixed in (False, True):
            with torch.autocast("cpu", enabled=is_mixed):
                loss = model.train()(given).float().square().mean()
                with torch.no_grad():
                    model.eval()(given)
            loss.backward()
            optimizer.step()
    return list(recorder.lines)
