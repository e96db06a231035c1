/* What lets a training loop go on after a batch that failed, as it does on the CPU. */
#include "torch/delayed/storage.hpp"

#include <ATen/ops/cat.h>
#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/engine.h>

namespace tinfer::delayed
{
namespace
{

thread_local c10::Storage condition;
thread_local bool is_making_condition;

tinfer_storage *record_under(const at::Tensor &tensor)
{
    return is_delayed(tensor) && tensor.has_storage() &&
                   !tensor.unsafeGetTensorImpl()->is_python_dispatch()
               ? record_of(*tensor.storage().unsafeGetStorageImpl())
               : nullptr;
}

bool is_accumulating_a_gradient()
{
    auto node = torch::autograd::get_current_node();

    return node && node->name() == "torch::autograd::AccumulateGrad";
}

/* On the CPU, a batch that fails makes no gradient, and the next one's is the first. */
void add_in_place(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    const at::Tensor &sum = torch::jit::peek(*stack, 0, 3).toTensor();

    if (tinfer_trace_gauge(tinfer_delayed_trace(), TINFER_GAUGE_FAILURES) && record_under(sum) &&
        is_older_than_a_failure(*sum.storage().unsafeGetStorageImpl()) &&
        is_accumulating_a_gradient() && is_spoiled(sum))
        sum.zero_();
    dispatch(handle, stack);
}

} // namespace

void register_accumulation()
{
    take<add_in_place>("aten::add_", "Tensor");
}

void prepare_on_condition(void *user, const tinfer_step *step, tinfer_terms *terms)
{
    tinfer_torch_hooks()->prepare(user, step, terms);
    terms->needs_every_write = is_making_condition;
    if (condition)
        terms->condition = record_of(*condition.unsafeGetStorageImpl());
}

at::Tensor make_writes_depend_on(at::TensorList needed)
{
    const BareKernels bare;
    const tinfer_dim none = 0, stride = 1;
    tinfer_tensor nothing = {};
    std::vector<at::Tensor> parts;

    nothing.dtype = TINFER_U8;
    nothing.rank = 1;
    nothing.sizes = &none;
    nothing.strides = &stride;
    condition = {};
    for (const at::Tensor &tensor : needed)
        if (record_under(tensor))
            parts.push_back(make_view(tensor, nothing));
    if (parts.empty())
        return {};

    is_making_condition = true;

    auto made = c10::make_scope_exit([] { is_making_condition = false; });
    at::Tensor token = at::cat(parts);

    condition = token.storage();
    return token;
}

bool is_spoiled(const at::Tensor &tensor)
{
    bool spoiled = false;

    if (tinfer_storage *record = record_under(tensor))
        run_pending([&](tinfer_error *error) {
            return tinfer_storage_is_spoiled(record, &spoiled, error);
        });
    return spoiled;
}

} // namespace tinfer::delayed
