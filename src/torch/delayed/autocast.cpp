/* Autocast, for the operators that have it on the CPU and with the same casts. The CPU's own
 * kernels for it pass over the tensors of other devices. */
#include "torch/delayed/delayed.hpp"

#include <ATen/autocast_mode.h>
#include <span>

namespace tinfer::delayed
{
namespace
{

constexpr c10::DispatchKey autocast_key = c10::DispatchKey::AutocastPrivateUse1;

using Policy = c10::ScalarType(c10::ArrayRef<c10::IValue> args);

c10::ScalarType low_precision(c10::ArrayRef<c10::IValue>)
{
    return at::autocast::get_autocast_dtype(device.type());
}

c10::ScalarType full_precision(c10::ArrayRef<c10::IValue>)
{
    return c10::kFloat;
}

c10::ScalarType widest_precision(c10::ArrayRef<c10::IValue> args)
{
    c10::ScalarType dtype = low_precision(args);

    for_each_tensor(args, [&](const at::Tensor &tensor, size_t, size_t) {
        dtype = at::autocast::prioritize(dtype, tensor, device.type());
    });
    return dtype;
}

template <Policy *policy> void cast_and_call(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(autocast_key);
    size_t count = handle.schema().arguments().size();
    c10::ScalarType dtype = policy(torch::jit::last(*stack, count));

    for (c10::IValue &value : std::span(*stack).last(count))
        replace_tensors(value, [&](const at::Tensor &tensor) {
            return at::autocast::cached_cast(dtype, tensor, device.type());
        });
    handle.callBoxed(stack);
}

c10::BoxedKernel autocast_kernel(std::string_view name)
{
    static const std::unordered_set<std::string_view> lowered = {
        "_addmm_activation",
        "_convolution",
        "_native_multi_head_attention",
        "addbmm",
        "addmm",
        "baddbmm",
        "bmm",
        "conv1d",
        "conv2d",
        "conv3d",
        "conv_tbc",
        "conv_transpose1d",
        "conv_transpose2d",
        "conv_transpose3d",
        "linalg_vecdot",
        "linear",
        "matmul",
        "mkldnn_rnn_layer",
        "mm",
        "prelu",
        "scaled_dot_product_attention",
    };

    name.remove_prefix(strlen("aten::"));
    if (lowered.contains(name))
        return c10::BoxedKernel::makeFromFunction<cast_and_call<low_precision>>();
    if (name == "cat" || name == "stack" || name == "index_copy")
        return c10::BoxedKernel::makeFromFunction<cast_and_call<widest_precision>>();
    return c10::BoxedKernel::makeFromFunction<cast_and_call<full_precision>>();
}

/* The CPU's kernel calls operators that autocast casts for, so no rule tells its result. */
void at_once_under_autocast(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    (at::autocast::is_autocast_enabled(device.type()) ? dispatch_at_once : dispatch)(handle, stack);
}

} // namespace

void register_autocast()
{
    for (const char *name :
         {"aten::_euclidean_dist", "aten::_transformer_encoder_layer_fwd", "aten::_trilinear"})
        take<at_once_under_autocast>(name, "");
    take<at_once_under_autocast>("aten::linalg_pinv", "atol_rtol_tensor");
    for (const c10::OperatorHandle &handle : aten_handles())
        if (handle.hasKernelForDispatchKey(c10::DispatchKey::AutocastCPU))
            register_kernel(handle, autocast_key, autocast_kernel(handle.schema().name()));
    new c10::RegistrationHandleRAII(c10::Dispatcher::singleton().registerFallback(
        autocast_key, c10::KernelFunction::makeFallthrough(), "registered by tinfer"));
}

} // namespace tinfer::delayed
