/* The meta device as tinfer's fallback. */
#include "torch/boxed.hpp"
#include "torch/describe.hpp"
#include "torch/meta/meta.hpp"
#include "torch/operators.hpp"

#include <tinfer/torch.h>

namespace tinfer
{
namespace
{

class Silence final : public c10::WarningHandler
{
    void process(const c10::Warning &) override
    {
    }
};

/* Reads the returns of a call on meta tensors as outputs. */
class MetaOutputs
{
public:
    MetaOutputs(const c10::Stack &inputs, const tinfer_value *args, tinfer_result *result)
        : inputs_(inputs), args_(args), result_(result)
    {
        for_each_tensor(inputs, [&](const at::Tensor &, size_t place, size_t item) {
            if (!device_.type)
                device_ = given(place, item).device;
        });
        for (size_t i = 0; i < inputs.size(); i++)
            if (args[i].tag == TINFER_DEVICE)
                device_ = args[i].as.device;
    }

    tinfer_status add(const c10::FunctionSchema &schema, const c10::Stack &returns)
    {
        for_each_item(returns, [&](const c10::IValue &value, size_t index, size_t) {
            /* As outputs, it would be taken for a list that holds None. */
            TORCH_CHECK_NOT_IMPLEMENTED(!returns[index].isNone() ||
                                            !item_type_of(schema.returns().at(index).type()),
                                        "the result is None in place of a list");

            tinfer_output output =
                value.isTensor() || value.isNone() ? tensor_output(value) : value_output(value);

            output.return_index = static_cast<uint8_t>(index);
            append(output);
        });
        if (returns.empty())
            add_resized_arguments(schema);
        return status_;
    }

private:
    const tinfer_tensor &given(size_t place, size_t item) const
    {
        return *item_of(args_[place], item).as.tensor;
    }

    void append(const tinfer_output &output)
    {
        if (status_ == TINFER_OK)
            status_ = tinfer_result_add(result_, &output);
    }

    void add_resized_arguments(const c10::FunctionSchema &schema)
    {
        for_each_tensor(inputs_, [&](const at::Tensor &input, size_t place, size_t item) {
            if (!is_written(schema.arguments()[place]) ||
                input.sizes() == sizes_of(given(place, item)))
                return;

            tinfer_output output = tensor_output(input);

            output.return_index = TINFER_NOT_RETURNED;
            append(output);
        });
    }

    tinfer_output tensor_output(const c10::IValue &value)
    {
        tinfer_output output = {};

        if (value.isNone() || !value.toTensor().defined()) {
            output.kind = TINFER_OUTPUT_UNDEFINED;
            return output;
        }

        const at::Tensor &tensor = value.toTensor();

        TORCH_CHECK_NOT_IMPLEMENTED(is_dense(*tensor.unsafeGetTensorImpl()),
                                    "the result is not a dense tensor");
        output.tensor = describe(*tensor.unsafeGetTensorImpl(), memory_);
        output.tensor.flags &= ~TINFER_TENSOR_WRAPPED_NUMBER;
        output.tensor.device = tensor.is_meta() ? device_ : tinfer_device{};
        output.tensor.storage = output.tensor.contents = nullptr;
        find_alias(tensor, output);
        return output;
    }

    void find_alias(const at::Tensor &tensor, tinfer_output &output) const
    {
        for_each_tensor(inputs_, [&](const at::Tensor &input, size_t place, size_t item) {
            bool is_first_base = output.kind == TINFER_OUTPUT_FRESH && input.is_alias_of(tensor);

            if (!is_first_base && !input.is_same(tensor))
                return;
            output.kind = input.is_same(tensor) ? TINFER_OUTPUT_ARGUMENT : TINFER_OUTPUT_VIEW;
            output.argument = static_cast<uint16_t>(place);
            output.item = static_cast<uint32_t>(item);
            output.tensor.storage = given(place, item).storage;
            output.tensor.device = given(place, item).device;
        });
        /* With all on one device, `to` returns what it would have had to copy. */
        TORCH_CHECK_NOT_IMPLEMENTED(output.kind == TINFER_OUTPUT_FRESH ||
                                        output.tensor.device.type == device_.type,
                                    "the meta device cannot tell devices apart");
    }

    tinfer_output value_output(const c10::IValue &value)
    {
        tinfer_output output = {};

        TORCH_CHECK_NOT_IMPLEMENTED(value.isInt() || value.isBool() || value.isDouble(),
                                    "the result is a ", value.tagKind());
        number_ = value.isInt()    ? tinfer_int(value.toInt())
                  : value.isBool() ? tinfer_bool(value.toBool())
                                   : tinfer_double(value.toDouble());
        output.kind = TINFER_OUTPUT_VALUE;
        output.value = &number_;
        output.tensor.dtype = value.isDouble() ? tinfer_dtype{TINFER_F64}
                                               : tinfer_value_dtype(number_, TINFER_DTYPE_UNKNOWN);
        return output;
    }

    const c10::Stack &inputs_;
    const tinfer_value *args_;
    tinfer_result *result_;
    tinfer_device device_ = {};
    tinfer_status status_ = TINFER_OK;
    tinfer_value number_ = {};
    Memory memory_;
};

/* A composite that reaches a real kernel fails with a plain c10::Error, as an invalid call does.
 * Only the words tell the two apart. */
bool blames_the_meta_device(const char *message)
{
    for (const char *words : {"meta", "NotImplemented", "fake", "INTERNAL ASSERT", "DispatchStub",
                              "not allocated", "CPU", "CUDA", "device", "backend", "support"})
        if (strcasestr(message, words))
            return true;
    return false;
}

/* With nothing on the meta device, a call would run in earnest. That does no harm only where ATen
 * answers a question. */
bool is_safe_to_call(const c10::OperatorHandle &handle, const c10::Stack &inputs)
{
    bool is_safe =
        handle.operator_name().getNamespace() == "aten" && !handle.schema().returns().empty();

    for_each_item(inputs, [&](const c10::IValue &value, size_t, size_t) {
        is_safe |= value.isDevice() || (value.isTensor() && value.toTensor().is_meta());
    });
    return is_safe;
}

tinfer_status ask_meta_device(tinfer_context *context, const tinfer_op *op,
                              const tinfer_value *args, tinfer_result *result)
{
    std::optional<c10::OperatorHandle> handle = find_handle(op);

    if (!handle)
        return tinfer_error_set(&result->error, TINFER_NO_RULE,
                                "it has no rule, and libtorch does not know it");

    Silence silence;
    const c10::WarningUtils::WarningHandlerGuard quiet(&silence);
    const BareKernels bare(scalar_type_of(tinfer_context_default_dtype(context)));
    const meta::WithoutRules unaided;
    const c10::Stack inputs = make_stack(*handle, args, c10::kMeta);
    c10::Stack stack = inputs;

    if (!is_safe_to_call(*handle, inputs))
        return tinfer_error_set(&result->error, TINFER_NO_RULE,
                                "it has no rule, and no tensor to put on the meta device");
    handle->callBoxed(stack);
    return MetaOutputs(inputs, args, result).add(handle->schema(), stack);
}

} // namespace
} // namespace tinfer

tinfer_status tinfer_torch_meta_fallback(void *, tinfer_context *context, const tinfer_op *op,
                                         const tinfer_value *args, size_t, tinfer_result *result)
{
    tinfer_error thrown;

    try {
        return tinfer::ask_meta_device(context, op, args, result);
    } catch (...) {
        tinfer::report_exception(&thrown);
    }

    char message[sizeof thrown.text];

    tinfer_error_format(nullptr, &thrown, message, sizeof message);
    if (thrown.status == TINFER_NO_MEMORY)
        return tinfer_error_set(&result->error, thrown.status, "%s", message);
    if (thrown.status == TINFER_NO_KERNEL || tinfer::blames_the_meta_device(message))
        return tinfer_error_set(&result->error, TINFER_NO_RULE,
                                "no rule covers this call, and the meta device cannot answer: %s",
                                message);
    tinfer_error_set(&result->error, TINFER_INVALID, "%s", message);
    result->error.exception = thrown.exception;
    return TINFER_INVALID;
}
