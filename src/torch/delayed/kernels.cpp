/* Which operators the device takes, and the few that need kernels of their own. */
#include "torch/delayed/delayed.hpp"

#include <ATen/native/transformers/attention.h>
#include <ATen/ops/_fused_sdp_choice_native.h>
#include <ATen/ops/set_native.h>

namespace tinfer::delayed
{
namespace
{

using Kernel = void(const c10::OperatorHandle &, c10::Stack *);

void use_cpu_kernel(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    handle.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

/* As on the meta device, a storage grows by its count of bytes alone. */
void set_storage(const c10::OperatorHandle &, c10::Stack *stack)
{
    c10::ArrayRef<c10::IValue> args = torch::jit::last(*stack, 5);
    at::Tensor self = args[0].toTensor();
    std::vector<c10::SymInt> sizes = args[3].toSymIntVector(), strides = args[4].toSymIntVector();

    at::native::set_storage_meta__symint(self, args[1].toStorage(), args[2].toSymInt(), sizes,
                                         strides.empty() ? c10::SymIntArrayRef() : strides);
    torch::jit::drop(*stack, 4);
}

void set_empty(const c10::OperatorHandle &, c10::Stack *stack)
{
    stack->back().toTensor().set_(new_storage(device.type(), 0), 0, {0});
}

void ignore_stream(const c10::OperatorHandle &, c10::Stack *stack)
{
    torch::jit::drop(*stack, 2);
}

/* `Module.to` then moves a parameter in place, as it does for CUDA, and tied weights stay tied. */
void can_become(const c10::OperatorHandle &, c10::Stack *stack)
{
    auto is_plain = [](const at::Tensor &tensor) {
        return (tensor.is_cpu() || tensor.is_privateuseone()) &&
               tensor.key_set().has(c10::DispatchKey::Dense) &&
               !tensor.unsafeGetTensorImpl()->is_python_dispatch();
    };
    at::Tensor from = torch::jit::pop(*stack).toTensor(), self = torch::jit::pop(*stack).toTensor();

    stack->emplace_back(
        (is_plain(self) && is_plain(from)) ||
        self.unsafeGetTensorImpl()->has_compatible_shallow_copy_type(from.key_set()));
}

/* torch.jit.trace does not record this operator, but the one that its composite calls. */
void convolution(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    if (c10::impl::tls_is_dispatch_key_included(c10::DispatchKey::Tracer))
        return use_cpu_kernel(handle, stack);
    dispatch(handle, stack);
}

/* Mixtures of experts count their tokens with this, and take any device to have it for integers. */
void histogram(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    c10::IValue &self = torch::jit::peek(*stack, 0, 4);
    c10::ScalarType dtype = self.toTensor().scalar_type();

    if (!c10::isIntegralType(dtype, false))
        return dispatch(handle, stack);
    self = self.toTensor().to(c10::kDouble);
    dispatch(handle, stack);
    stack->back() = stack->back().toTensor().to(dtype);
}

/* This keeps nn.TransformerEncoder from turning its input into a nested tensor. */
void deny_left_aligned(const c10::OperatorHandle &, c10::Stack *stack)
{
    torch::jit::drop(*stack, 2);
    stack->emplace_back(false);
}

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
        return bias.isTensor() && bias.toTensor().defined() ? gates.toTensor().add(bias.toTensor())
                                                            : gates.toTensor();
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

template <Kernel *kernel>
void take(const char *name, const char *overload,
          c10::DispatchKey key = c10::DispatchKey::PrivateUse1)
{
    register_kernel(c10::Dispatcher::singleton().findSchemaOrThrow(name, overload), key,
                    c10::BoxedKernel::makeFromFunction<kernel>());
}

/* Composites that look at metadata alone, take a storage, or leave a result on the CPU. A fake
 * tensor, as torch.compile makes them, is detached with the device's keys but a meta storage. */
bool works_as_composite(const c10::OperatorHandle &handle)
{
    const c10::FunctionSchema &schema = handle.schema();
    auto holds = [](const c10::Argument &argument, c10::TypeKind kind) {
        const c10::TypePtr &type = argument.type();

        return (type->kind() == c10::TypeKind::ListType ? type->containedType(0) : type)->kind() ==
               kind;
    };
    auto any_holds = [&](const std::vector<c10::Argument> &parameters, c10::TypeKind kind) {
        return std::any_of(parameters.begin(), parameters.end(),
                           [&](const c10::Argument &argument) { return holds(argument, kind); });
    };

    return (!schema.is_mutable() && !any_holds(schema.returns(), c10::TypeKind::TensorType)) ||
           any_holds(schema.arguments(), c10::TypeKind::StorageType) ||
           schema.name() == "aten::_pack_padded_sequence" || schema.name() == "aten::detach_" ||
           schema.name() == "aten::detach" || schema.name() == "aten::_pin_memory";
}

/* A composite outranks the fallback, so it must be displaced, or convolution would arrive as
 * convolution_overrideable. An implicit one is left to decompose, as autograd needs, unless the CPU
 * has a kernel for it too. */
bool must_displace_composite(const c10::OperatorHandle &handle)
{
    if (handle.hasKernelForDispatchKey(c10::DispatchKey::PrivateUse1))
        return false;
    if (handle.hasKernelForDispatchKey(c10::DispatchKey::CPU))
        return is_explicit_composite(handle) ||
               handle.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd);
    return is_explicit_composite(handle) && !works_as_composite(handle);
}

} // namespace

void register_kernels()
{
    c10::Dispatcher &dispatcher = c10::Dispatcher::singleton();

    take<set_storage>("aten::set_", "source_Storage_storage_offset");
    take<set_empty>("aten::set_", "");
    take<use_cpu_kernel>("aten::set_", "source_Storage");
    take<use_cpu_kernel>("aten::set_", "source_Tensor");
    take<use_cpu_kernel>("aten::is_set_to", "");
    take<convolution>("aten::convolution", "");
    take<histogram>("aten::histc", "");
    take<ignore_stream>("aten::record_stream", "");
    take<deny_left_aligned>("aten::_nested_tensor_from_mask_left_aligned", "");
    for (auto key : {c10::DispatchKey::PrivateUse1, c10::DispatchKey::AutogradPrivateUse1}) {
        take<can_become>("aten::_has_compatible_shallow_copy_type", "", key);
        take<lstm_cell>("aten::_thnn_fused_lstm_cell", "", key);
        take<gru_cell>("aten::_thnn_fused_gru_cell", "", key);
    }
    /* Attention would take the math path, whose result has other strides than on the CPU. */
    at::native::_fused_sdp_choice_stub.set_privateuse1_dispatch_ptr(
        at::native::_fused_sdp_choice_cpp);
    for (const c10::OperatorHandle &handle : aten_handles())
        if (must_displace_composite(handle))
            register_kernel(handle, c10::DispatchKey::PrivateUse1,
                            c10::BoxedKernel::makeFromFunction<dispatch>());
    new c10::RegistrationHandleRAII(dispatcher.registerFallback(
        c10::DispatchKey::PrivateUse1, c10::KernelFunction::makeFromBoxedFunction<dispatch>(),
        "registered by tinfer"));
}

} // namespace tinfer::delayed
