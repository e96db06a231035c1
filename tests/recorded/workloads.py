"""Trains and runs small models on a device in the ways that people do, for tinfer.prober.record.

usage: workloads.py DEVICE MODEL...
"""

import copy
import itertools
import sys
import traceback
from contextlib import nullcontext

import torch
import torchvision
import transformers
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

TEXT = {"vocab_size": 96, "num_hidden_layers": 1, "num_attention_heads": 4, "pad_token_id": 1}
WIDTHS = {"hidden_size": 128, "intermediate_size": 160}
ATTENTION = ("MATH", "FLASH_ATTENTION", "EFFICIENT_ATTENTION", "CUDNN_ATTENTION")


class Recurrent(nn.Module):
    def __init__(self, layer, packed=False, **options):
        super().__init__()
        self.layer, self.packed = layer(6, 8, num_layers=2, dropout=0.1, **options), packed

    def forward(self, x):
        if self.packed:
            packed = self.layer(nn.utils.rnn.pack_padded_sequence(x, [5, 4, 2]))[0]
            return nn.utils.rnn.pad_packed_sequence(packed)[0]
        return self.layer(x)[0]


class Cells(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.gru, self.norm = nn.LSTMCell(6, 8), nn.GRUCell(8, 4), nn.RMSNorm(4)

    def forward(self, x):
        return self.norm(self.gru(self.lstm(x[0])[0]))


def vision(name, side=64, **options):
    model = torchvision.models.get_model(name, num_classes=10, **options)
    return model, {"x": torch.randn(4, 3, side, side)}


def text(kind, config, **options):
    ids = torch.randint(2, 96, (2, 13))
    mask = torch.tensor([[1] * 13, [1] * 9 + [0] * 4])
    model = getattr(transformers, kind)(getattr(transformers, config)(**TEXT, **options))
    return model, {"input_ids": ids, "attention_mask": mask, "labels": ids.clone()}


def layer(module, *sizes):
    return nn.Sequential(module), {"input": torch.randn(*sizes)}


MODELS = {
    "resnet": lambda: vision("resnet18"),
    "mobilenet": lambda: vision("mobilenet_v3_small", width_mult=0.5),
    "vit": lambda: layer(torchvision.models.VisionTransformer(32, 8, 1, 2, 64, 96), 4, 3, 32, 32),
    "lraspp": lambda: vision("lraspp_mobilenet_v3_large", weights_backbone=None),
    "lstm": lambda: layer(Recurrent(nn.LSTM, bidirectional=True), 5, 3, 6),
    "gru": lambda: layer(Recurrent(nn.GRU, packed=True), 5, 3, 6),
    "cells": lambda: layer(Cells(), 5, 3, 6),
    "bert": lambda: text("BertForMaskedLM", "BertConfig", **WIDTHS),
    "gpt2": lambda: text("GPT2LMHeadModel", "GPT2Config", n_embd=128, n_positions=32),
    "llama": lambda: text("LlamaForCausalLM", "LlamaConfig", num_key_value_heads=2, **WIDTHS),
    "mixtral": lambda: text("MixtralForCausalLM", "MixtralConfig", num_key_value_heads=2, **WIDTHS),
    "mamba": lambda: text("MambaForCausalLM", "MambaConfig", hidden_size=16),
    "t5": lambda: text(
        "T5ForConditionalGeneration", "T5Config", d_model=64, d_ff=96, decoder_start_token_id=0
    ),
    # No rule is to be fitted to these.
    "convnext": lambda: vision("convnext_tiny"),
    "swin": lambda: vision("swin_t"),
    "shufflenet": lambda: vision("shufflenet_v2_x0_5"),
    "video": lambda: layer(torchvision.models.video.r3d_18(num_classes=10), 2, 3, 4, 32, 32),
    "encoder": lambda: layer(nn.TransformerEncoderLayer(64, 4, 96, batch_first=True), 3, 11, 64),
    "rnn": lambda: layer(Recurrent(nn.RNN, batch_first=True), 3, 5, 6),
    "qwen": lambda: text("Qwen3ForCausalLM", "Qwen3Config", num_key_value_heads=1, **WIDTHS),
    "neox": lambda: text("GPTNeoXForCausalLM", "GPTNeoXConfig", **WIDTHS),
}


def loss_of(output):
    if isinstance(output, torch.Tensor):
        return output.float().square().mean()
    return loss_of(output["out"]) if "out" in output else output.loss


def train(model, inputs, device, dtype, optimizer):
    optimizer = optimizer(model.parameters())
    scaler = torch.amp.GradScaler(device, enabled=dtype is torch.float16)
    with torch.autocast(device, dtype, enabled=dtype is not None):
        loss = loss_of(model.train()(**inputs))
    scaler.scale(loss).backward()
    scaler.unscale_(optimizer)
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    scaler.step(optimizer)
    scaler.update()


def evaluate(model, inputs, device, dtype, mode):
    with mode(), torch.autocast(device, dtype, enabled=dtype is not None):
        model.eval()(**inputs)
        if hasattr(model, "can_generate") and model.can_generate():
            for options in ({"do_sample": False}, {"do_sample": True}, {"num_beams": 2}):
                model.generate(inputs["input_ids"], min_new_tokens=3, max_new_tokens=3, **options)


def variants(model, inputs):
    """Each model, its inputs, and the context to run it in."""
    yield model, inputs, nullcontext
    name, first = next(iter(inputs.items()))
    if first.dim() >= 4:
        order = {
            "memory_format": torch.channels_last_3d if first.dim() == 5 else torch.channels_last
        }
        yield copy.deepcopy(model).to(**order), {name: first.to(**order)}, nullcontext
    if any("Attention" in type(module).__name__ for module in model.modules()):
        unmasked = {name: value for name, value in inputs.items() if name != "attention_mask"}
        for kernel, given in itertools.product(ATTENTION, (inputs, unmasked)):
            yield model, given, lambda kernel=kernel: sdpa_kernel(getattr(SDPBackend, kernel))


STEPS = (
    (train, None, torch.optim.AdamW),
    (train, torch.bfloat16, lambda weights: torch.optim.AdamW(weights, fused=True)),
    (train, torch.float16, lambda weights: torch.optim.SGD(weights, 1e-3, 0.9, fused=True)),
    (evaluate, None, torch.no_grad),
    (evaluate, torch.bfloat16, torch.no_grad),
)


def main(device, *names):
    for name in names:
        torch.manual_seed(0)
        original, inputs = MODELS[name]()
        moved = {key: tensor.to(device) for key, tensor in inputs.items()}
        for model, given, context in variants(original.to(device), moved):
            for step, dtype, option in STEPS:
                try:
                    with context():
                        step(copy.deepcopy(model), given, device, dtype, option)
                except RuntimeError:  # not every attention kernel takes every dtype and mask
                    print(name, traceback.format_exc(0), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
