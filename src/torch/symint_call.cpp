/* The adapter's way for calls with SymInts. It starts where the concrete one gives up. */
#include "torch/stack.hpp"
#include "torch/symints.hpp"

namespace tinfer
{
namespace
{

struct SymbolicArguments {
    SymbolicCall &symbols;
    Memory &memory;

    bool read_item(const c10::IValue &given, const Operator::Argument &wanted, tinfer_value &value)
    {
        if (given.isSymInt()) {
            value = tinfer_symint(0);
            return symbols.read(given.toSymInt(), value.as.integer);
        }
        if (!given.isTensor())
            return describe_item(given, wanted, memory, value);

        const c10::TensorImpl &impl = *given.toTensor().unsafeGetTensorImpl();

        if (!is_strided(impl) || !has_symints(impl))
            return describe_item(given, wanted, memory, value);

        tinfer_tensor *described = memory.take<tinfer_tensor>();

        value = tinfer_tensor_value(described);
        return symbols.describe(impl, memory, *described);
    }

    bool read_sizes(c10::ArrayRef<c10::IValue> items, tinfer_value &value)
    {
        tinfer_dim *dims = memory.take<tinfer_dim>(items.size());

        value = tinfer_symint_list(dims, items.size());
        return std::ranges::all_of(items, [&](const c10::IValue &item) {
            return (item.isInt() || item.isSymInt()) && symbols.read(item.toSymInt(), *dims++);
        });
    }

    bool read(const c10::IValue &given, const Operator::Argument &wanted, tinfer_value &value)
    {
        if (!given.isList())
            return read_item(given, wanted, value);

        c10::ArrayRef<c10::IValue> items = given.toListRef();

        if (wanted.holds_ints)
            return describe_ints(items, memory, value) || read_sizes(items, value);

        tinfer_value *values = memory.take<tinfer_value>(items.size());

        value = tinfer_list(values, items.size());
        return std::ranges::all_of(
            items, [&](const c10::IValue &item) { return read_item(item, wanted, *values++); });
    }
};

struct SymbolicReturns {
    SymbolicCall &symbols;
    c10::ArrayRef<tinfer_value> described_args;

    void lay_out(const at::Tensor &tensor, const tinfer_tensor &described)
    {
        c10::SymDimVector sizes, strides;

        for (int i = 0; i < described.rank; i++)
            sizes.push_back(symbols.symint(described.sizes[i]));
        for (int i = 0; i < described.rank; i++)
            strides.push_back(symbols.layout_symint(described.strides[i]));
        tensor.unsafeGetTensorImpl()->set_sizes_and_strides(
            sizes, strides, symbols.layout_symint(described.offset));
    }

    /* An unchanged geometry is left alone, since some tensors forbid changes. */
    void update(const at::Tensor &argument, const tinfer_tensor &before, const tinfer_tensor &after)
    {
        if (after.storage_bytes != before.storage_bytes)
            argument.storage().set_nbytes(symbols.layout_symint(after.storage_bytes));
        if (sizes_of(after) != sizes_of(before) || strides_of(after) != strides_of(before) ||
            after.offset != before.offset)
            lay_out(argument, after);
    }

    at::Tensor new_tensor(const tinfer_output &output, const c10::IValue *args)
    {
        const tinfer_tensor &described = output.tensor;
        tinfer_tensor blank = {};

        blank.dtype = described.dtype;
        blank.flags = described.flags;

        at::Tensor made = output.kind == TINFER_OUTPUT_VIEW
                              ? make_view(aliased_argument(args, output), blank)
                              : make_tensor(new_storage(c10::kMeta, 0), blank);

        if (output.kind == TINFER_OUTPUT_FRESH)
            made.storage().set_nbytes(symbols.layout_symint(described.storage_bytes));
        lay_out(made, described);
        return made;
    }

    c10::IValue plain_value(tinfer_value value)
    {
        std::vector<c10::SymInt> sizes;

        if (value.tag == TINFER_SYMINT)
            return symbols.symint(value.as.integer);
        if (value.tag != TINFER_SYMINT_LIST)
            return plain_ivalue(value, c10::kCPU);
        for (tinfer_dim dim : c10::ArrayRef(value.as.integers, value.length))
            sizes.push_back(symbols.symint(dim));
        return sizes;
    }

    c10::IValue operator()(const tinfer_output &output, const c10::IValue *args)
    {
        if (output.kind == TINFER_OUTPUT_UNDEFINED)
            return at::Tensor();
        if (output.kind == TINFER_OUTPUT_VALUE)
            return plain_value(*output.value);
        if (output.kind != TINFER_OUTPUT_ARGUMENT)
            return new_tensor(output, args);

        const at::Tensor &argument = aliased_argument(args, output);

        update(argument, *item_of(described_args[output.argument], output.item).as.tensor,
               output.tensor);
        return argument;
    }
};

/* A minimum, a maximum, or a quotient or remainder by a symbol. */
bool is_intricate(const tinfer_context *context, tinfer_dim size)
{
    if (size >= TINFER_DIM_MIN || tinfer_dim_name(context, size))
        return false;

    std::string text = formatted(tinfer_dim_format, context, size);
    auto divides_by_symbol = [](char sign, char next) {
        return (sign == '/' || sign == '%') && next != '/' && !isdigit(next);
    };

    return text.find(',') != text.npos ||
           std::ranges::adjacent_find(text, divides_by_symbol) != text.end();
}

bool has_new_intricate_size(const tinfer_context *context, const tinfer_tensor &view,
                            const tinfer_tensor &base)
{
    return std::ranges::any_of(sizes_of(view), [&](tinfer_dim size) {
        return std::ranges::count(sizes_of(base), size) == 0 && is_intricate(context, size);
    });
}

/* For `x[:n]` or `x.view(n, -1)` a rule gives one expression for all cases. A ShapeEnv can prove
 * little of that, and would add a guard for each later question, where PyTorch's own code adds one
 * that makes the size plain. */
const char *objection_to(const tinfer_context *context, size_t first_assumption,
                         c10::ArrayRef<tinfer_value> args, const tinfer_result &result)
{
    for (size_t i = first_assumption; i < tinfer_assumption_count(context); i++) {
        tinfer_assumption made = tinfer_assumption_get(context, i);

        if (is_intricate(context, made.left) || is_intricate(context, made.right))
            return "a guard is too intricate for a ShapeEnv";
    }
    for (const tinfer_output &output : c10::ArrayRef(result.outputs, result.count))
        if (output.kind == TINFER_OUTPUT_VIEW &&
            has_new_intricate_size(context, output.tensor,
                                   *item_of(args[output.argument], output.item).as.tensor))
            return "a size of the view is too intricate for a ShapeEnv";
    return makes_quantized(result) ? "its result is quantized" : nullptr;
}

} // namespace

SymIntCall::SymIntCall(const c10::OperatorHandle &handle, c10::Stack &stack) : Call(handle, stack)
{
    if (described_ || !op_)
        return;

    size_t count = known_.arguments.size();
    const c10::IValue *given = stack.data() + stack.size() - count;
    tinfer_value *values = memory_.take<tinfer_value>(count);
    auto symbols = std::make_unique<SymbolicCall>();
    SymbolicArguments reader = {*symbols, memory_};

    for (size_t i = 0; i < count; i++)
        if (!reader.read(given[i], known_.arguments[i], values[i]))
            return;
    args_ = {values, count};
    /* A tensor that once had symbolic sizes keeps its numbers as SymInts. */
    described_ = !symbols->is_active();
    symbols_ = std::move(symbols);
}

SymIntCall::~SymIntCall() = default;

tinfer_status SymIntCall::infer(tinfer_context *context)
{
    if (!symbols_ || !symbols_->is_active())
        return Call::infer(context);
    return symbols_->infer(memory_, context, op_, args_, result_, false, objection_to);
}

void SymIntCall::finish(Backend &backend)
{
    if (symbols_)
        put_returns(known_, result_, stack_, SymbolicReturns{*symbols_, args_});
    else
        Call::finish(backend);
}

} // namespace tinfer
