/* Pairing the dispatcher's operators with tinfer's, and the contexts that calls are inferred in. */
#include "torch/operators.hpp"

#include "torch/describe.hpp"

#include <tinfer/torch.h>
#include <torch/headeronly/version.h>

namespace tinfer
{
namespace
{

/* ATen operators that do not match the table are custom ones in this domain. */
constexpr std::string_view unmatched_domain = "libtorch";

tinfer_context *new_context()
{
    tinfer_context *context = nullptr;

    if (tinfer_context_create("cpu", &context, nullptr) != TINFER_OK)
        throw std::bad_alloc();
    return context;
}

bool table_is_of_this_release()
{
    return std::string_view(tinfer_torch_version())
        .starts_with(C10_STRINGIZE(TORCH_VERSION_MAJOR) "." C10_STRINGIZE(TORCH_VERSION_MINOR) ".");
}

void pair_with_op(Operator &known, const c10::FunctionSchema &schema)
{
    const std::string &name = schema.name();
    size_t colons = name.find("::");
    std::string text = c10::toString(schema);
    const tinfer_op *listed =
        tinfer_op_find(nullptr, name.substr(0, colons).c_str(), name.c_str() + colons + 2,
                       schema.overload_name().c_str(), 0);

    if (listed && table_is_of_this_release() && text == formatted(tinfer_op_format, listed)) {
        known.op = listed;
        return;
    }
    if (listed)
        text.replace(0, colons, unmatched_domain);

    /* A context for each, since a name can be dropped and defined anew. */
    tinfer_context *owner = new_context();
    const tinfer_op_rules none = {};

    known.is_custom = tinfer_context_register(owner, text.c_str(), &none, &known.op, nullptr) == 0;
    if (!known.is_custom)
        tinfer_context_free(owner);
}

Operator::Argument read_argument(c10::TypePtr type)
{
    Operator::Argument read = {TINFER_INT, false, false};
    bool is_list = false;

    while (type->kind() == c10::TypeKind::OptionalType || type->kind() == c10::TypeKind::ListType) {
        (type->kind() == c10::TypeKind::ListType ? is_list : read.takes_none) = true;
        type = type->containedType(0);
    }
    read.holds_ints = is_list && (type->kind() == c10::TypeKind::IntType ||
                                  type->kind() == c10::TypeKind::SymIntType);
    if (type->kind() == c10::TypeKind::ScalarTypeType)
        read.int_tag = TINFER_DTYPE;
    else if (type->kind() == c10::TypeKind::LayoutType)
        read.int_tag = TINFER_LAYOUT;
    else if (type->kind() == c10::TypeKind::MemoryFormatType)
        read.int_tag = TINFER_MEMORY_FORMAT;
    return read;
}

Operator *read_operator(const c10::OperatorHandle &handle)
{
    const c10::FunctionSchema &schema = handle.schema();
    auto known = std::make_unique<Operator>();

    known->identity = &handle.operator_name();
    pair_with_op(*known, schema);
    for (const c10::Argument &argument : schema.arguments())
        known->arguments.push_back(read_argument(argument.real_type()));
    for (const c10::Argument &returned : schema.returns())
        known->return_item_types.push_back(item_type_of(returned.type()));
    known->returns_one_item = schema.returns().size() == 1 && !known->return_item_types[0];
    return known.release();
}

/* Operators are never freed, since pending calls and `recent_operators` may point to them. */
class Registry final : public c10::OpRegistrationListener
{
public:
    const Operator &find(const c10::OperatorHandle &handle)
    {
        std::lock_guard lock(mutex_);
        Operator *&known = operators_[&handle.operator_name()];

        if (!known)
            known = read_operator(handle);
        return *known;
    }

    void onOperatorRegistered(const c10::OperatorHandle &) override
    {
    }

    void onOperatorDeregistered(const c10::OperatorHandle &handle) override
    {
        std::lock_guard lock(mutex_);

        if (auto dropped = operators_.extract(&handle.operator_name()); dropped && dropped.mapped())
            dropped.mapped()->identity = nullptr;
    }

private:
    std::mutex mutex_;
    std::unordered_map<const c10::OperatorName *, Operator *> operators_;
};

} // namespace

c10::TypePtr item_type_of(c10::TypePtr type)
{
    if (type->kind() == c10::TypeKind::OptionalType)
        type = type->containedType(0);
    return type->kind() == c10::TypeKind::ListType ? type->containedType(0) : c10::TypePtr();
}

const Operator &find_in_registry(const c10::OperatorHandle &handle)
{
    static auto *const registry = new Registry;
    [[maybe_unused]] static auto *const listening = new c10::RegistrationHandleRAII(
        c10::Dispatcher::singleton().addRegistrationListener(std::unique_ptr<Registry>(registry)));

    return registry->find(handle);
}

const tinfer_op *find_op(const c10::OperatorHandle &handle)
{
    return known_operator(handle).op;
}

std::optional<c10::OperatorHandle> find_handle(const tinfer_op *op)
{
    std::string domain = tinfer_op_domain(op);
    auto handle = c10::Dispatcher::singleton().findSchema(
        {(domain == unmatched_domain ? "aten" : domain) + "::" + tinfer_op_name(op),
         tinfer_op_overload(op)});

    if (handle && handle->schema().arguments().size() == tinfer_op_argument_count(op) &&
        handle->schema().returns().size() == tinfer_op_return_count(op))
        return handle;
    return std::nullopt;
}

Contexts::Contexts(void (*configure)(tinfer_context *))
{
    for (tinfer_dtype dtype : {TINFER_F16, TINFER_BF16, TINFER_F32, TINFER_F64}) {
        by_dtype_[dtype] = new_context();
        tinfer_context_set_default_dtype(by_dtype_[dtype], dtype);
        configure(by_dtype_[dtype]);
    }
}

tinfer_context *Contexts::current() const
{
    return by_dtype_[dtype_of(c10::get_default_dtype_as_scalartype())];
}

tinfer_context *shared_context()
{
    static const Contexts contexts([](tinfer_context *context) {
        tinfer_context_set_fallback(context, tinfer_torch_meta_fallback, nullptr);
    });

    return contexts.current();
}

} // namespace tinfer
