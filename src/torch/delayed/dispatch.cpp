/* What becomes of a call on the delayed device: it is recorded, or it runs at once. */
#include "torch/delayed/delayed.hpp"

#include "torch/describe.hpp"

namespace tinfer::delayed
{
namespace
{

bool is_delayed(const at::Tensor &tensor)
{
    return tensor.device().type() == device.type();
}

at::Tensor same_tensor_on(c10::Storage storage, const at::Tensor &tensor)
{
    Memory memory;

    return make_tensor(std::move(storage), describe(*tensor.unsafeGetTensorImpl(), memory));
}

/* Runs a call on CPU tensors that share the buffers of the delayed ones. */
class EagerCall
{
public:
    EagerCall(const c10::OperatorHandle &handle, c10::Stack &stack) : handle_(handle), stack_(stack)
    {
    }

    void run()
    {
        const auto &schema = handle_.schema().arguments();
        size_t first = stack_.size() - schema.size();
        Call described(handle_, stack_);
        c10::Stack on_cpu(stack_.begin() + first, stack_.end());

        for (size_t i = 0; i < schema.size(); i++) {
            bool written = described.args().empty()
                               ? is_written(schema[i])
                               : tinfer_call_writes(described.op(), described.args().data(), i);

            replace_tensors(on_cpu[i],
                            [&](const at::Tensor &given) { return stand_in(given, written); });
            if (on_cpu[i].isDevice())
                on_cpu[i] = c10::Device(c10::kCPU);
        }

        const BareKernels bare;

        handle_.callBoxed(on_cpu);
        for (const auto &[given, standing_in] : pairs_)
            update(given, standing_in);
        stack_.resize(first);
        for (c10::IValue &returned : on_cpu) {
            replace_tensors(returned, [&](const at::Tensor &real) { return delayed_twin(real); });
            stack_.push_back(std::move(returned));
        }
    }

private:
    at::Tensor stand_in(const at::Tensor &given, bool written)
    {
        at::Tensor standing_in =
            is_delayed(given)
                ? same_tensor_on(materialize(*given.storage().unsafeGetStorageImpl(), written),
                                 given)
                : given;

        pairs_.emplace_back(given, standing_in);
        return standing_in;
    }

    /* An out= argument may have been resized. */
    static void update(const at::Tensor &given, const at::Tensor &standing_in)
    {
        if (given.is_same(standing_in) ||
            (given.sizes() == standing_in.sizes() && given.strides() == standing_in.strides() &&
             given.storage_offset() == standing_in.storage_offset()))
            return;
        given.storage().set_nbytes(standing_in.storage().nbytes());
        given.unsafeGetTensorImpl()->set_sizes_and_strides(
            standing_in.sizes(), standing_in.strides(), standing_in.storage_offset());
    }

    at::Tensor delayed_twin(const at::Tensor &real)
    {
        TORCH_CHECK_NOT_IMPLEMENTED(
            is_dense(*real.unsafeGetTensorImpl()) && !real.is_quantized(), handle_.operator_name(),
            ": the delayed device has no sparse, nested or quantized tensors");
        for (const auto &[given, standing_in] : pairs_)
            if (real.is_same(standing_in))
                return given;

        Memory memory;

        for (const auto &[given, standing_in] : pairs_)
            if (is_delayed(given) && real.is_alias_of(standing_in))
                return make_view(given, describe(*real.unsafeGetTensorImpl(), memory));

        at::Tensor owned = can_give_away(real) ? real : real.clone();

        return same_tensor_on(storage_with(owned.storage()), owned);
    }

    const c10::OperatorHandle &handle_;
    c10::Stack &stack_;
    std::vector<std::pair<at::Tensor, at::Tensor>> pairs_;
};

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

/* Points each argument at its record. A CPU tensor, by now a private copy, gets one in `kept`. */
void point_at_records(const Call &call, c10::ArrayRef<c10::IValue> args,
                      c10::SmallVectorImpl<c10::Storage> &kept)
{
    for_each_tensor(args, [&](const at::Tensor &tensor, size_t place, size_t item) {
        auto &described = const_cast<tinfer_tensor &>(*item_of(call.args()[place], item).as.tensor);

        if (described.contents) {
            described.storage = nullptr;
            return;
        }

        const c10::Storage &storage = is_delayed(tensor)
                                          ? tensor.storage()
                                          : kept.emplace_back(storage_with(tensor.storage()));

        described.storage = record_of(*storage.unsafeGetStorageImpl());
    });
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
    tinfer_status status = call.infer(context);
    tinfer_result &result = call.result();
    bool by_rule = result.source == TINFER_SOURCE_RULE;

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
    auto generator = is_random ? borrow_default_generator() : std::unique_lock<std::mutex>();

    point_at_records(call, torch::jit::last(stack, call.args().size()), kept);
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
    std::optional<c10::Device> target;
    const c10::Argument *stray = nullptr; /* holds CPU data that the user forgot to move */
};

Survey survey(const c10::FunctionSchema &schema, c10::ArrayRef<c10::IValue> args)
{
    Survey found;

    for (const c10::IValue &value : args) {
        found.has_generator |= value.isGenerator();
        if (value.isDevice())
            found.target = value.toDevice();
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

} // namespace

void replace_tensors(c10::IValue &value, TensorMap replacement)
{
    if (value.isTensor() && value.toTensor().defined()) {
        value = replacement(value.toTensor());
    } else if (value.isList()) {
        c10::impl::GenericList list(value.toList().elementType());

        for (const c10::IValue &item : value.toListRef())
            list.push_back(
                item.isTensor() && item.toTensor().defined() ? replacement(item.toTensor()) : item);
        value = list;
    }
}

void dispatch(const c10::OperatorHandle &handle, c10::Stack *stack)
{
    const c10::FunctionSchema &schema = handle.schema();
    size_t count_of_args = schema.arguments().size();
    const Survey found = survey(schema, torch::jit::last(*stack, count_of_args));

    TORCH_CHECK(!is_executing(), handle.operator_name(),
                ": a kernel that runs for the delayed device cannot use it");
    /* The composite makes a tensor on the other device, and copies only contents it needs. */
    if (found.target && found.target->type() != device.type() && is_explicit_composite(handle))
        return handle.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
    if (found.target)
        require_only_index(*found.target);
    if (found.has_cpu_tensor && copies(schema) && !found.writes_delayed_tensor)
        return EagerCall(handle, *stack).run();
    TORCH_CHECK(!found.stray || copies(schema), handle.operator_name(), ": expected ",
                found.stray->name(), " on the device ", device, ", but it is on the CPU");

    /* A call that neither returns nor writes is made for its effect, as an assertion is. A caller's
     * generator must move on before the caller looks at it again. */
    if (!found.writes_cpu_tensor && !found.has_generator &&
        (!schema.returns().empty() || found.writes_delayed_tensor)) {
        for (size_t i = stack->size() - count_of_args; found.has_cpu_tensor && i < stack->size();
             i++)
            replace_tensors((*stack)[i], snapshot);
        if (record(handle, *stack))
            return;
    }
    count(TINFER_DELAYED_EAGER);
    EagerCall(handle, *stack).run();
}

} // namespace tinfer::delayed
