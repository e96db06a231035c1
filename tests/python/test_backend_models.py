"""Real architectures, built small, train on the delayed device as they do on the CPU."""

import copy

import pytest
import torch
import transformers
from torch import nn

from tinfer import backend

# The executor warns of a promise that it had to mend.
pytestmark = pytest.mark.filterwarnings("error:.*was promised")

TEXT = {"vocab_size": 50, "num_hidden_layers": 2, "num_attention_heads": 2}
TOKENS = {"bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}


class Recurrent(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer(6, 8, num_layers=2, bidirectional=True, dropout=0.1)

    def forward(self, sequence):
        return self.layer(sequence)[0]


def vision_models():
    return pytest.importorskip("torchvision").models


def images(side=32):
    return {"x": torch.randn(4, 3, side, side)}


def tokens():
    ids = torch.randint(2, 50, (2, 7))
    mask = torch.tensor([[1] * 7, [1] * 5 + [0] * 2])
    return {"input_ids": ids, "attention_mask": mask, "labels": ids.clone()}


def resnet():
    return vision_models().resnet18(num_classes=10), images()


def resnet_channels_last():
    model, inputs = resnet()
    to_channels_last = {"memory_format": torch.channels_last}
    return model.to(**to_channels_last), {"x": inputs["x"].to(**to_channels_last)}


def mobilenet():
    return vision_models().mobilenet_v3_small(num_classes=10, width_mult=0.5), images()


def vit():
    config = transformers.ViTConfig(
        image_size=16,
        patch_size=4,
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
    )
    inputs = {"pixel_values": images(16)["x"], "labels": torch.tensor([0, 1, 1, 0])}
    return transformers.ViTForImageClassification(config), inputs


def lstm():
    return Recurrent(nn.LSTM), {"sequence": torch.randn(5, 3, 6)}


def gru():
    return Recurrent(nn.GRU), {"sequence": torch.randn(5, 3, 6)}


def bert():
    config = transformers.BertConfig(hidden_size=16, intermediate_size=32, **TEXT)
    return transformers.BertForMaskedLM(config), tokens()


def gpt2():
    config = transformers.GPT2Config(
        n_embd=16, n_positions=32, initializer_range=0.5, **TEXT, **TOKENS
    )
    return transformers.GPT2LMHeadModel(config), tokens()


def llama():
    config = transformers.LlamaConfig(
        hidden_size=16, intermediate_size=32, num_key_value_heads=1, **TEXT
    )
    return transformers.LlamaForCausalLM(config), tokens()


def mixtral():
    config = transformers.MixtralConfig(
        hidden_size=16, intermediate_size=32, num_key_value_heads=1, num_local_experts=4, **TEXT
    )
    return transformers.MixtralForCausalLM(config), tokens()


def mamba():
    config = transformers.MambaConfig(vocab_size=50, hidden_size=16, num_hidden_layers=1)
    return transformers.MambaForCausalLM(config), tokens()


def t5():
    config = transformers.T5Config(d_model=16, d_kv=8, d_ff=32, decoder_start_token_id=0, **TEXT)
    return transformers.T5ForConditionalGeneration(config), tokens()


def training_step(model, inputs, device):
    """The loss, the gradients, and the parameters and buffers after the step."""
    model = copy.deepcopy(model).to(device)
    # With the usual epsilon, a gradient that is only rounding noise would get a full step.
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01, eps=1e-3)
    torch.manual_seed(1)
    output = model(**{name: tensor.to(device) for name, tensor in inputs.items()})
    loss = output.square().mean() if isinstance(output, torch.Tensor) else output.loss
    loss.backward()
    optimizer.step()
    gradients = {name: parameter.grad for name, parameter in model.named_parameters()}
    return loss, gradients, model.state_dict()


@pytest.mark.parametrize(
    "build",
    [
        resnet,
        resnet_channels_last,
        mobilenet,
        vit,
        lstm,
        gru,
        bert,
        gpt2,
        llama,
        mixtral,
        mamba,
        t5,
    ],
)
def test_a_training_step_matches_the_cpu(build):
    torch.manual_seed(0)
    model, inputs = build()
    expected = training_step(model, inputs, "cpu")
    before = backend.stats()
    found = training_step(model, inputs, "delayed")

    assert found[0].device.type == "delayed"
    torch.testing.assert_close(found, expected, check_device=False, rtol=1e-4, atol=1e-4)
    after = backend.stats()
    assert after["fallback"] == before["fallback"]
    assert after["rule"] > before["rule"] + 100
    # transformers looks at the attention mask, and nothing else may force a kernel to run early.
    assert after["eager"] - before["eager"] <= (3 if "attention_mask" in inputs else 0)


@pytest.mark.parametrize("do_sample", [False, True])
def test_gpt2_generates_the_same_tokens(do_sample):
    torch.manual_seed(0)
    model, inputs = gpt2()

    def generate(device):
        torch.manual_seed(1)
        prompt = inputs["input_ids"].to(device)
        moved = model.eval().to(device)
        return moved.generate(prompt, min_new_tokens=8, max_new_tokens=8, do_sample=do_sample)

    expected = generate("cpu")
    before = backend.stats()
    assert generate("delayed").tolist() == expected.tolist()
    assert backend.stats()["fallback"] == before["fallback"]
