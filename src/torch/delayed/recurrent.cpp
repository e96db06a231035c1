/* Recurrent layers, whose composites take other paths on a device than on the CPU. */
#include "torch/delayed/delayed.hpp"

#include <ATen/autocast_mode.h>
#include <ATen/native/RNN.h>

namespace tinfer::delayed
{
namespace
{

/* On a device, LSTM and GRU call fused cells that have no CPU kernel. These stand in for them with
 * operators that autograd knows, so the workspace that each returns last goes unused. */
struct Cell {
    at::Tensor input_gates, hidden_gates, state;

    explicit Cell(c10::Stack &stack)
    {
        c10::ArrayRef<c10::IValue> args = torch::jit::last(stack, 5);

        input_gates = with_bias(args[0], args[3]);
        hidden_gates = with_bias(args[1], args[4]);
        state = args[2].toTensor();
        torch::jit::drop(stack, 5);
    }

    static at::Tensor with_bias(const c10::IValue &gates, const c10::IValue &bias)
    {
        const at::Tensor &product = gates.toTensor();

        if (!bias.isTensor() || !bias.toTensor().defined())
            return product;
        /* On the CPU the bias is part of a linear layer, which autocast casts whole. */
        if (at::autocast::is_autocast_enabled(device.type()))
            return product.add(bias.toTensor().to(product.scalar_type()));
        return product.add(bias.toTensor());
    }
};

void lstm_cell(const c10::OperatorHandle &, c10::Stack *stack)
{
    const Cell cell(*stack);
    std::vector<at::Tensor> gates = cell.input_gates.add(cell.hidden_gates).chunk(4, 1);
    at::Tensor state =
        gates[1].sigmoid().mul(cell.state).add(gates[0].sigmoid().mul(gates[2].tanh()));

    torch::jit::push(*stack, gates[3].sigmoid().mul(state.tanh()), state, state.new_empty({0}));
}

void gru_cell(const c10::OperatorHandle &, c10::Stack *stack)
{
    const Cell cell(*stack);
    std::vector<at::Tensor> input = cell.input_gates.chunk(3, 1),
                            hidden = cell.hidden_gates.chunk(3, 1);
    at::Tensor reset = input[0].add(hidden[0]).sigmoid(),
               update = input[1].add(hidden[1]).sigmoid();
    at::Tensor candidate = input[2].add(hidden[2].mul(reset)).tanh();

    torch::jit::push(*stack, cell.state.sub(candidate).mul(update).add(candidate),
                     candidate.new_empty({0}));
}

bool onednn_has(const char *query)
{
    c10::Stack answer;

    c10::Dispatcher::singleton().findSchemaOrThrow(query, "").callBoxed(answer);
    return answer.back().toBool();
}

bool cpu_would_use_onednn(const at::Tensor &input, at::TensorList state)
{
    if (!at::hasMKLDNN() || !at::globalContext().userEnabledMkldnn() || input.numel() == 0 ||
        state.size() != 2 || state[0].sizes() != state[1].sizes())
        return false;
    if (input.scalar_type() == c10::kBFloat16)
        return onednn_has("mkldnn::_is_mkldnn_bf16_supported");
    if (input.scalar_type() == c10::kHalf)
        return !c10::GradMode::is_enabled() && onednn_has("mkldnn::_is_mkldnn_fp16_supported");
    return input.scalar_type() == c10::kFloat;
}

/* Autocast casts oneDNN's layer whole, its state too, which the cells would keep in f32. */
void lstm_under_autocast(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    c10::ArrayRef<c10::IValue> args = torch::jit::last(*stack, 9);
    std::vector<at::Tensor> state = args[1].toTensorVector();
    at::Tensor output, hidden, cell;

    if (!cpu_would_use_onednn(args[0].toTensor(), state))
        return handle.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::AutogradPrivateUse1),
                                      stack);
    decltype(at::native::lstm_mkldnn_stub)::DEFAULT(
        output, hidden, cell, args[0].toTensor(), state, args[2].toTensorVector(), args[3].toBool(),
        args[4].toInt(), args[5].toDouble(), args[6].toBool(), args[7].toBool(), args[8].toBool());
    torch::jit::drop(*stack, 9);
    torch::jit::push(*stack, output, hidden, cell);
}

} // namespace

void register_recurrent_kernels()
{
    for (auto key : {c10::DispatchKey::PrivateUse1, c10::DispatchKey::AutogradPrivateUse1}) {
        take<lstm_cell>("aten::_thnn_fused_lstm_cell", "", key);
        take<gru_cell>("aten::_thnn_fused_gru_cell", "", key);
    }
    take<lstm_under_autocast>("aten::lstm", "input", c10::DispatchKey::AutocastPrivateUse1);
    /* Its workspace depends on whether gradients are on, and only oneDNN can size it. */
    take<dispatch_at_once>("aten::mkldnn_rnn_layer", "");
}

} // namespace tinfer::delayed
