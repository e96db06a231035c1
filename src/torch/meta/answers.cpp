/* What becomes of a call on meta or fake tensors: a rule answers, rejects, or leaves it. */
#include "torch/boxed.hpp"
#include "torch/describe.hpp"
#include "torch/meta/meta.hpp"

#include <ATen/native/Resize.h>

namespace tinfer::meta
{
namespace
{

thread_local bool is_without_rules;

class MetaStorages final : public Backend
{
    c10::Storage allocate(const tinfer_output &output) override
    {
        return new_storage(c10::kMeta, output.tensor.storage_bytes);
    }

    void grow(const c10::Storage &storage, size_t bytes) override
    {
        storage.set_nbytes(bytes);
    }
};

c10::ArrayRef<tinfer_output> outputs_of(Call &call)
{
    return {call.result().outputs, call.result().count};
}

bool is_rejection(tinfer_status status)
{
    return status != TINFER_OK && status != TINFER_NO_RULE && status != TINFER_DATA_DEPENDENT &&
           status != TINFER_OVER_LIMIT;
}

[[noreturn]] void reject(const Call &call)
{
    count_rule();
    call.raise();
}

/* Eager warns when it resizes an out= tensor that had elements. */
void warn_of_resizing(const c10::FunctionSchema &schema, const c10::IValue *args,
                      const tinfer_output &output)
{
    if (output.kind != TINFER_OUTPUT_ARGUMENT || !schema.arguments()[output.argument].is_out())
        return;

    const at::Tensor &destination = aliased_argument(args, output);

    if (is_dense(*destination.unsafeGetTensorImpl()) &&
        std::ranges::all_of(sizes_of(output.tensor), [](tinfer_dim size) { return size >= 0; }))
        at::native::resize_output_check(destination, sizes_of(output.tensor));
}

template <class AnyCall>
void finish(const c10::FunctionSchema &schema, const c10::Stack &stack, AnyCall &call)
{
    MetaStorages storages;

    for (const tinfer_output &output : outputs_of(call))
        warn_of_resizing(schema, stack.data() + stack.size() - call.args().size(), output);
    count_rule();
    call.finish(storages);
}

/* True if the call has its answer. */
template <class AnyCall> bool infer_on_meta(AnyCall &call, Otherwise otherwise)
{
    tinfer_status status = call.infer(chosen_context());

    if (C10_LIKELY(status == TINFER_OK))
        return true;
    if (is_rejection(status) && !(stand_for_any_device() && may_suit_gpu(call)))
        reject(call);
    /* PyTorch's kernel knows some dtypes that no device takes, but few of the narrow floats. */
    if (status == TINFER_NO_KERNEL &&
        (otherwise != Otherwise::own_kernel || has_narrow_floats(call)))
        status = call.infer(context_with_all_kernels());
    if (status != TINFER_OK && otherwise == Otherwise::nothing)
        reject(call);
    return status == TINFER_OK;
}

/* A tensor of a real device wants contents. */
bool touches_only_meta(const c10::FunctionSchema &schema, const c10::Stack &stack, Call &call)
{
    bool is_meta = std::ranges::all_of(outputs_of(call), [](const tinfer_output &output) {
        return output.kind >= TINFER_OUTPUT_UNDEFINED || device_of(output.tensor.device).is_meta();
    });

    for_each_tensor(torch::jit::last(stack, call.args().size()),
                    [&](const at::Tensor &tensor, size_t place, size_t) {
                        is_meta &= tensor.is_meta() || !is_written(schema.arguments()[place]);
                    });
    return is_meta;
}

/* A bit for each type of device that a call's tensors lie on, or that it names. */
uint64_t device_types_of(c10::ArrayRef<tinfer_value> values)
{
    uint64_t types = 0;

    for (const tinfer_value &value : values) {
        if (value.tag == TINFER_LIST)
            types |= device_types_of({value.as.items, value.length});
        else if (value.tag == TINFER_TENSOR)
            types |= UINT64_C(1) << value.as.tensor->device.type;
        else if (value.tag == TINFER_DEVICE)
            types |= UINT64_C(1) << value.as.device.type;
    }
    return types;
}

/* Where devices meet, FakeTensorMode has exceptions and settings of its own. */
bool infer_on_fake(SymIntCall &call)
{
    constexpr uint64_t meta_alone = UINT64_C(1) << static_cast<int>(c10::kMeta);
    uint64_t types = device_types_of(call.args());

    if (types == meta_alone)
        return infer_on_meta(call, Otherwise::own_kernel);

    tinfer_status status = call.infer(context_by_device());

    if (is_rejection(status) && std::popcount(types) <= 1)
        reject(call);
    return status == TINFER_OK;
}

bool holds_tensors(const c10::Argument &parameter)
{
    const c10::Type *type = parameter.type().get();

    while (type->kind() == c10::TypeKind::ListType || type->kind() == c10::TypeKind::OptionalType)
        type = type->containedTypes()[0].get();
    return type->kind() == c10::TypeKind::TensorType;
}

} // namespace

WithoutRules::WithoutRules() : held_before_(std::exchange(is_without_rules, true))
{
}

WithoutRules::~WithoutRules()
{
    is_without_rules = held_before_;
}

bool WithoutRules::holds()
{
    return is_without_rules;
}

bool suits_rules(const c10::OperatorHandle &handle)
{
    static constexpr std::string_view left_to_pytorch[] = {
        /* They change a tensor's storage, or give it a flag. */
        "aten::set_", "aten::set_data", "aten::_efficientzerotensor",
        /* FakeTensorMode keeps the contents of what they are given. */
        "aten::lift_fresh", "aten::lift_fresh_copy",
        /* PyTorch itself lays tensors over meta storages that are too small for them. */
        "aten::as_strided", "aten::as_strided_"};
    const c10::FunctionSchema &schema = handle.schema();

    return (std::ranges::any_of(schema.returns(), holds_tensors) || schema.is_mutable()) &&
           std::ranges::find(left_to_pytorch, schema.name()) == std::end(left_to_pytorch);
}

bool answer_meta(const c10::OperatorHandle &handle, c10::Stack &stack, Otherwise otherwise)
{
    Call call(handle, stack);

    if (!infer_on_meta(call, otherwise) || !touches_only_meta(handle.schema(), stack, call))
        return false;
    finish(handle.schema(), stack, call);
    return true;
}

bool answer_fake(const c10::OperatorHandle &handle, c10::Stack &stack, Devices &devices)
{
    SymIntCall call(handle, stack);

    if (!infer_on_fake(call))
        return false;
    for (const tinfer_output &output : outputs_of(call))
        if (output.kind == TINFER_OUTPUT_FRESH || output.kind == TINFER_OUTPUT_VIEW)
            devices.push_back(device_of(output.tensor.device));
    finish(handle.schema(), stack, call);
    return true;
}

} // namespace tinfer::meta
