/* What becomes of a call on the delayed device: it is recorded, or it runs at once. */
#include "torch/delayed/random.hpp"
#include "torch/delayed/storage.hpp"
#include "torch/describe.hpp"

namespace tinfer::delayed
{
namespace
{

class RecordedStorages final : public Backend
{
    c10::Storage allocate(const tinfer_output &output) override
    {
        return storage_for(static_cast<tinfer_storage *>(const_cast<void *>(output.tensor.storage)),
                           output.tensor.storage_bytes);
    }

    /* The executor grows the buffer, when it next meets it. */
    void grow(const c10::Storage &storage, size_t bytes) override
    {
        storage.set_nbytes(bytes);
    }
};

/* Points each argument at its record. A CPU tensor, by now a private copy, gets one in `kept`.
 * False if one has no record, or lies outside it. */
bool point_at_records(const Call &call, c10::ArrayRef<c10::IValue> args,
                      c10::SmallVectorImpl<c10::Storage> &kept)
{
    bool all_have_one = true;

    for_each_tensor(args, [&](const at::Tensor &tensor, size_t place, size_t item) {
        const tinfer_value &value = item_of(call.args()[place], item);

        all_have_one &= value.tag == TINFER_TENSOR;
        if (!all_have_one)
            return;

        auto &described = const_cast<tinfer_tensor &>(*value.as.tensor);

        if (described.contents) {
            described.storage = nullptr;
            return;
        }

        const c10::Storage &storage = is_delayed(tensor)
                                          ? tensor.storage()
                                          : kept.emplace_back(storage_with(tensor.storage()));

        described.storage = record_of(*storage.unsafeGetStorageImpl());
        all_have_one &= described.storage && lies_within_storage(*tensor.unsafeGetTensorImpl());
    });
    return all_have_one;
}

/* Such a kernel may resize the state that it is given, which the meta device would not tell. */
bool writes_more_than_it_returns(const c10::FunctionSchema &schema)
{
    return !schema.returns().empty() && std::ranges::count_if(schema.arguments(), is_written) >
                                            std::ranges::count_if(schema.returns(), is_written);
}

/* False when only running the call will tell its result. */
bool record(const c10::OperatorHandle &handle, c10::Stack &stack)
{
    tinfer_context *context = shared_context();
    Call call(handle, stack);

    if (!call.op() || !tinfer_torch_can_defer(call.op()) || call.has_opaque_arguments())
        return false;

    tinfer_status status = call.infer(context);
    tinfer_result &result = call.result();
    bool by_rule = result.source == TINFER_SOURCE_RULE || result.source == TINFER_SOURCE_CALLBACK;

    /* The meta device may be wrong to reject a call, so there the real kernel has the last word. */
    if (by_rule && (status == TINFER_INVALID || status == TINFER_NO_KERNEL))
        call.raise();
    if (status != TINFER_OK || (!by_rule && writes_more_than_it_returns(handle.schema())))
        return false;

    bool is_random = tinfer_op_is_random(call.op());

    /* The trace would neither keep such a call nor hold it in order. */
    if (!by_rule && !is_random && handle.hasTag(at::Tag::nondeterministic_seeded))
        return false;

    c10::SmallVector<c10::Storage> kept;
    RecordedStorages storages;

    if (!point_at_records(call, torch::jit::last(stack, call.args().size()), kept))
        return false;

    const Loan loan = is_random ? borrow_default_generator() : Loan();

    if (tinfer_trace_record(tinfer_delayed_trace(), call.op(), call.args().data(),
                            tinfer_context_default_dtype(context), &result) != TINFER_OK)
        call.raise();
    call.finish(storages);
    count(by_rule ? TINFER_DELAYED_RULE : TINFER_DELAYED_FALLBACK);
    return true;
}

/* What a call's arguments say of where and when it can run. */
struct Survey {
    bool has_cpu_tensor = false;
    bool writes_delayed_tensor = false, writes_cpu_tensor = false;
    bool has_generator = false;
    std::optional<c10::Device> named_device;
    const c10::Argument *stray = nullptr; /* holds CPU data that the user forgot to move */
};

Survey survey(const c10::FunctionSchema &schema, c10::ArrayRef<c10::IValue> args)
{
    Survey found;

    for (const c10::IValue &value : args) {
        found.has_generator |= value.isGenerator();
        if (value.isDevice())
            found.named_device = value.toDevice();
    }
    for_each_tensor(args, [&](const at::Tensor &tensor, size_t place, size_t) {
        const c10::Argument &argument = schema.arguments()[place];
        bool on_device = is_delayed(tensor);

        found.has_cpu_tensor |= !on_device;
        (on_device ? found.writes_delayed_tensor : found.writes_cpu_tensor) |= is_written(argument);
        /* As on other devices, numbers, indices, masks and lengths may stay on the CPU. */
        if (!on_device && tensor.dim() && !c10::isIntegralType(tensor.scalar_type(), true) &&
            argument.name() != "scalars")
            found.stray = &argument;
    });
    return found;
}

/* The caller may change a CPU tensor before the call runs. */
at::Tensor snapshot(const at::Tensor &tensor)
{
    bool is_wrapped = tensor.unsafeGetTensorImpl()->is_wrapped_number();

    if (is_delayed(tensor) || (is_wrapped && tensor.scalar_type() != c10::kUInt64))
        return tensor;

    const BareKernels bare;
    at::Tensor copy = tensor.clone();

    if (is_wrapped)
        copy.unsafeGetTensorImpl()->set_wrapped_number(true);
    return copy;
}

bool copies(const c10::FunctionSchema &schema)
{
    return schema.name() == "aten::copy_" || schema.name() == "aten::_to_copy" ||
           schema.name() == "aten::_foreach_copy_";
}

/* Takes private copies of the CPU tensors first, and leaves the stack as it was if it fails. */
bool record_with_snapshots(const c10::OperatorHandle &handle, c10::Stack &stack)
{
    size_t count_of_args = handle.schema().arguments().size();
    c10::Stack copied = torch::jit::last(stack, count_of_args).vec();

    for (c10::IValue &value : copied)
        replace_tensors(value, snapshot);
    if (!record(handle, copied))
        return false;
    torch::jit::drop(stack, count_of_args);
    std::ranges::move(copied, std::back_inserter(stack));
    return true;
}

void dispatch_call(const c10::OperatorHandle &handle, c10::Stack &stack, bool may_wait)
{
    const c10::FunctionSchema &schema = handle.schema();
    const Survey found = survey(schema, torch::jit::last(stack, schema.arguments().size()));

    keep_autograd_on_this_thread();
    TORCH_CHECK(!is_executing(), handle.operator_name(),
                ": a kernel that has been deferred cannot use the delayed device");
    /* The composite makes a tensor on the other device, and copies only contents it needs. */
    if (found.named_device && found.named_device->type() != device.type() &&
        is_explicit_composite(handle))
        return handle.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &stack);
    if (found.named_device)
        require_only_index(*found.named_device);
    if (found.has_cpu_tensor && copies(schema) && !found.writes_delayed_tensor)
        return run_at_once(handle, stack, device.type());

    bool is_mixed = found.stray && !copies(schema);

    TORCH_CHECK(!is_mixed || is_in_foreign_kernel(), handle.operator_name(), ": expected ",
                found.stray->name(), " on the device ", device, ", but it is on the CPU");
    /* A call that neither returns nor writes is made for its effect, as an assertion is. A caller's
     * generator must move on before the caller looks at it again. */
    may_wait &= !is_mixed && !found.writes_cpu_tensor && !found.has_generator &&
                (!schema.returns().empty() || found.writes_delayed_tensor);
    if (may_wait && (found.has_cpu_tensor ? record_with_snapshots : record)(handle, stack))
        return;
    count(TINFER_DELAYED_EAGER);
    run_at_once(handle, stack, is_mixed ? c10::kCPU : device.type());
}

} // namespace

void replace_tensors(c10::IValue &value, TensorMap replacement)
{
    if (value.isTensor() && value.toTensor().defined()) {
        value = replacement(value.toTensor());
    } else if (value.isList() && !value.isIntList()) {
        c10::impl::GenericList list(value.toList().elementType());

        for (c10::IValue item : value.toListRef()) {
            replace_tensors(item, replacement);
            list.push_back(std::move(item));
        }
        value = list;
    }
}

void dispatch(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    dispatch_call(handle, *stack, true);
}

void dispatch_at_once(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    dispatch_call(handle, *stack, false);
}

} // namespace tinfer::delayed
