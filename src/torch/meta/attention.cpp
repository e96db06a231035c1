/* Attention on meta tensors. libtorch has no way to choose a kernel for them, and the math path's
 * result has other strides than a fused kernel's. */
#include "torch/describe.hpp"
#include "torch/meta/meta.hpp"

#include <ATen/SDPBackend.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <ATen/ops/zeros_like.h>

namespace tinfer::meta
{
namespace
{

bool chooses_flash(c10::Stack &stack)
{
    static const c10::OperatorHandle choice =
        c10::Dispatcher::singleton().findSchemaOrThrow("aten::_fused_sdp_choice", "");
    Call call(choice, stack);

    return call.infer(chosen_context()) == TINFER_OK &&
           call.result().outputs->value->as.integer ==
               static_cast<int64_t>(at::SDPBackend::flash_attention);
}

at::Tensor attend_by_flash(c10::ArrayRef<c10::IValue> args)
{
    const at::Tensor &query = args[0].toTensor();
    auto mask = args[3].toOptional<at::Tensor>();

    /* The kernel adds its mask. */
    if (mask && mask->defined() && mask->scalar_type() == c10::kBool)
        mask = at::zeros_like(*mask, query.scalar_type());
    return std::get<0>(at::_scaled_dot_product_flash_attention_for_cpu(
        query, args[1].toTensor(), args[2].toTensor(), args[4].toDouble(), args[5].toBool(), mask,
        args[6].toOptional<double>()));
}

} // namespace

/* For any device the math path stays, since counters of operations, tracers and double backward
 * know it, and not the CPU's kernel. */
void attend(const c10::OperatorHandle &handle, c10::Stack &stack,
            c10::function_ref<void()> composite)
{
    Call call(handle, stack);
    tinfer_status status = call.infer(chosen_context());

    if ((status == TINFER_INVALID || status == TINFER_NO_KERNEL) && !stand_for_any_device())
        call.raise();
    if (status != TINFER_OK || !call.result().outputs->tensor.storage_bytes)
        return composite();

    const tinfer_tensor &promised = call.result().outputs->tensor;
    size_t count = call.args().size();

    if (!stand_for_any_device() && chooses_flash(stack)) {
        at::Tensor result = attend_by_flash(torch::jit::last(stack, count));

        torch::jit::drop(stack, count);
        return torch::jit::push(stack, std::move(result));
    }
    composite();

    const at::Tensor &result = stack.back().toTensor();

    if (result.strides() != strides_of(promised))
        stack.back() =
            result.new_empty_strided(sizes_of(promised), strides_of(promised)).copy_(result);
}

} // namespace tinfer::meta
