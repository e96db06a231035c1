/* Which operators the device takes, and the few that need kernels of their own. */
#include "torch/delayed/delayed.hpp"

#include <ATen/Context.h>
#include <ATen/EmptyTensor.h>
#include <ATen/native/transformers/attention.h>
#include <ATen/ops/_fused_sdp_choice_native.h>
#include <ATen/ops/set_native.h>

namespace tinfer::delayed
{
namespace
{

void use_cpu_kernel(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    handle.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

/* As on the meta device, a storage grows by its count of bytes alone. */
void lay_out_on(at::Tensor &tensor, c10::Storage storage, c10::ArrayRef<c10::IValue> args)
{
    std::vector<c10::SymInt> sizes = args[3].toSymIntVector(), strides = args[4].toSymIntVector();

    at::native::set_storage_meta__symint(tensor, std::move(storage), args[2].toSymInt(), sizes,
                                         strides.empty() ? c10::SymIntArrayRef() : strides);
}

/* That kernel refuses a storage that cannot grow, such as a slice, even if it need not. */
void lay_out_on_fixed(c10::TensorImpl &tensor, c10::Storage storage,
                      c10::ArrayRef<c10::IValue> args)
{
    at::Tensor trial = at::detail::empty_meta({0}, tensor.dtype().toScalarType());

    lay_out_on(trial, new_storage(c10::kMeta, storage.nbytes()), args);
    TORCH_CHECK(trial.storage().nbytes() == storage.nbytes(),
                "Trying to resize storage that is not resizable");
    tensor.set_storage_keep_dtype(std::move(storage));
    tensor.set_sizes_and_strides(trial.sizes(), trial.strides(), trial.storage_offset());
}

void set_storage(const c10::OperatorHandle &, c10::Stack *stack)
{
    c10::ArrayRef<c10::IValue> args = torch::jit::last(*stack, 5);
    at::Tensor self = args[0].toTensor();
    c10::Storage storage = args[1].toStorage();

    if (storage.resizable() || storage.device() != self.device())
        lay_out_on(self, std::move(storage), args);
    else
        lay_out_on_fixed(*self.unsafeGetTensorImpl(), std::move(storage), args);
    torch::jit::drop(*stack, 4);
}

void set_empty(const c10::OperatorHandle &, c10::Stack *stack)
{
    stack->back().toTensor().set_(new_storage(device.type(), 0), 0, {0});
}

/* Forward-mode autograd computes with such zeros by other rules, which shows in its dtypes. */
void flagged_zeros(const c10::OperatorHandle &, c10::Stack *stack)
{
    c10::Dispatcher::singleton().findSchemaOrThrow("aten::zeros", "").callBoxed(stack);

    const at::Tensor zeros = torch::jit::pop(*stack).toTensor();
    at::Tensor flagged = at::detail::make_tensor<c10::TensorImpl>(
        c10::Storage(zeros.storage()),
        c10::DispatchKeySet({c10::DispatchKey::PrivateUse1, c10::DispatchKey::ZeroTensor}),
        zeros.dtype());

    flagged.unsafeGetTensorImpl()->set_sizes_contiguous(zeros.sizes());
    stack->emplace_back(std::move(flagged));
}

/* The composite passes such zeros on to those rules. */
void with_number(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    const c10::IValue &self = torch::jit::peek(*stack, 0, handle.schema().arguments().size());

    (self.toTensor()._is_zerotensor() ? use_cpu_kernel : dispatch)(handle, stack);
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

/* The new part of a tensor is filled when algorithms are deterministic. */
void resize(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    (at::globalContext().deterministicAlgorithms() ? dispatch_at_once : dispatch)(handle, stack);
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
    take<flagged_zeros>("aten::_efficientzerotensor", "");
    take<with_number>("aten::add", "Scalar");
    take<with_number>("aten::mul", "Scalar");
    take<convolution>("aten::convolution", "");
    take<histogram>("aten::histc", "");
    take<ignore_stream>("aten::record_stream", "");
    take<resize>("aten::resize_", "");
    take<resize>("aten::resize_as_", "");
    for (auto key : {c10::DispatchKey::PrivateUse1, c10::DispatchKey::AutogradPrivateUse1})
        take<can_become>("aten::_has_compatible_shallow_copy_type", "", key);
    /* Attention would take the math path, whose result has other strides than on the CPU. */
    at::native::_fused_sdp_choice_stub.set_privateuse1_dispatch_ptr(
        at::native::_fused_sdp_choice_cpp);
    for (const c10::OperatorHandle &handle : aten_handles())
        if (must_displace_composite(handle))
            register_kernel(handle, c10::DispatchKey::PrivateUse1,
                            c10::BoxedKernel::makeFromFunction<dispatch>());
    /* nn.TransformerEncoder makes nested tensors, and its padded places then differ. */
    for (auto key : {c10::DispatchKey::PrivateUse1, c10::DispatchKey::NestedTensorPrivateUse1})
        new c10::RegistrationHandleRAII(dispatcher.registerFallback(
            key, c10::KernelFunction::makeFromBoxedFunction<dispatch>(), "registered by tinfer"));
}

} // namespace tinfer::delayed
