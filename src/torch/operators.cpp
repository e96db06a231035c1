/* Pairing the dispatcher's operators with tinfer's. */
#include "torch/operators.hpp"

#include "torch/boxed.hpp"
#include "torch/describe.hpp"
#include "torch/meta/meta.hpp"
#include "torch/target.hpp"

#include <torch/csrc/jit/frontend/function_schema_parser.h>

namespace tinfer
{
namespace
{

/* ATen operators that do not match the table are custom ones in this domain. */
constexpr std::string_view unmatched_domain = "libtorch";

using Registration = c10::function_ref<tinfer_status(tinfer_context *, const tinfer_op **)>;

/* Each has a context of its own, since a name can be dropped and defined anew. Null on failure. The
 * registry's lock is held. */
const tinfer_op *make_custom_op(Registration add_to)
{
    static auto *const owners = new std::vector<std::shared_ptr<tinfer_context>>;
    std::shared_ptr<tinfer_context> owner = new_context();
    const tinfer_op *op = nullptr;

    if (add_to(owner.get(), &op) == TINFER_OK)
        owners->push_back(std::move(owner));
    return op;
}

/* What register_rules made, and the schema that it holds for, as libtorch prints that. */
struct OwnRules {
    std::string schema;
    const tinfer_op *op = nullptr;
};

void pair_with_op(Operator &known, const c10::FunctionSchema &schema, const OwnRules &own)
{
    static const auto *const release = new auto(new_context());
    const std::string &name = schema.name();
    size_t colons = name.find("::");
    std::string text = c10::toString(schema);
    const tinfer_op *listed =
        tinfer_op_find(release->get(), name.substr(0, colons).c_str(), name.c_str() + colons + 2,
                       schema.overload_name().c_str(), 0);

    if (listed && text == formatted(tinfer_op_format, listed)) {
        known.op = listed;
        return;
    }
    if (listed)
        text.replace(0, colons, unmatched_domain);
    known.op = text == own.schema ? own.op : make_custom_op([&](auto *owner, auto **op) {
        return tinfer_context_register(owner, text.c_str(), nullptr, op, nullptr);
    });
    known.is_custom = known.op != nullptr;
}

Operator::Argument read_argument(c10::TypePtr type, bool is_opaque)
{
    Operator::Argument read = {TINFER_INT, false, false, is_opaque};
    bool is_list = false;

    while (type->kind() == c10::TypeKind::OptionalType || type->kind() == c10::TypeKind::ListType) {
        (type->kind() == c10::TypeKind::ListType ? is_list : read.takes_none) = true;
        type = type->containedType(0);
    }
    read.holds_ints =
        is_list && !is_opaque &&
        (type->kind() == c10::TypeKind::IntType || type->kind() == c10::TypeKind::SymIntType);
    if (type->kind() == c10::TypeKind::ScalarTypeType)
        read.int_tag = TINFER_DTYPE;
    else if (type->kind() == c10::TypeKind::LayoutType)
        read.int_tag = TINFER_LAYOUT;
    else if (type->kind() == c10::TypeKind::MemoryFormatType)
        read.int_tag = TINFER_MEMORY_FORMAT;
    return read;
}

/* Where no ADInplaceOrView kernel bumps the versions of these, the calls inside the real kernel do.
 * A fused optimizer, or batch norm with its statistics, makes no such calls. */
uint64_t unversioned_writes_of(const c10::OperatorHandle &handle)
{
    const std::vector<c10::Argument> &arguments = handle.schema().arguments();
    bool is_foreach = handle.schema().name().starts_with("aten::_foreach_");
    uint64_t places = 0;

    if (handle.hasKernelForDispatchKey(c10::DispatchKey::ADInplaceOrView))
        return 0;
    for (size_t i = 0; i < std::min<size_t>(arguments.size(), 64); i++)
        if (is_written(arguments[i]) && (is_foreach || arguments[i].is_out()))
            places |= UINT64_C(1) << i;
    return places;
}

Operator *read_operator(const c10::OperatorHandle &handle, const OwnRules &own)
{
    const c10::FunctionSchema &schema = handle.schema();
    auto known = std::make_unique<Operator>();

    known->identity = &handle.operator_name();
    pair_with_op(*known, schema, own);
    for (const c10::Argument &argument : schema.arguments()) {
        bool is_opaque = known->op && tinfer_op_argument(known->op, known->arguments.size()).flags &
                                          TINFER_PARAMETER_OPAQUE;

        known->arguments.push_back(read_argument(argument.real_type(), is_opaque));
        known->has_opaque_parameters |= is_opaque;
    }
    for (const c10::Argument &returned : schema.returns())
        known->return_item_types.push_back(item_type_of(returned.type()));
    known->unversioned_writes = unversioned_writes_of(handle);
    if (!known->unversioned_writes && schema.returns().size() <= 2 &&
        std::ranges::none_of(known->return_item_types, [](auto &type) { return !!type; }))
        known->plain_returns = schema.returns().size();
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
            known = read_operator(handle, rules_of(handle.operator_name()));
        return *known;
    }

    const tinfer_op *find_with_rules(const c10::OperatorName &name)
    {
        std::lock_guard lock(mutex_);

        return rules_of(name).op;
    }

    std::vector<c10::OperatorName> names_with_rules()
    {
        std::lock_guard lock(mutex_);
        std::vector<c10::OperatorName> names;

        for (const auto &[name, rules] : own_rules_)
            names.push_back(name);
        return names;
    }

    const tinfer_op *add_rules(const c10::FunctionSchema &schema, Registration add_to)
    {
        std::lock_guard lock(mutex_);
        const tinfer_op *op = make_custom_op(add_to);

        if (!op)
            return nullptr;
        own_rules_[schema.operator_name()] = {c10::toString(schema), op};
        for (const auto &[name, known] : operators_) {
            if (*name == schema.operator_name()) {
                forget(name);
                break;
            }
        }
        return op;
    }

    void onOperatorRegistered(const c10::OperatorHandle &) override
    {
    }

    void onOperatorDeregistered(const c10::OperatorHandle &handle) override
    {
        std::lock_guard lock(mutex_);

        forget(&handle.operator_name());
    }

private:
    void forget(const c10::OperatorName *name)
    {
        if (auto dropped = operators_.extract(name); dropped && dropped.mapped())
            dropped.mapped()->identity = nullptr;
    }

    OwnRules rules_of(const c10::OperatorName &name) const
    {
        auto found = own_rules_.find(name);

        return found == own_rules_.end() ? OwnRules() : found->second;
    }

    std::mutex mutex_;
    std::unordered_map<const c10::OperatorName *, Operator *> operators_;
    std::unordered_map<c10::OperatorName, OwnRules> own_rules_;
};

Registry &registry()
{
    static auto *const registry = new Registry;
    [[maybe_unused]] static auto *const listening = new c10::RegistrationHandleRAII(
        c10::Dispatcher::singleton().addRegistrationListener(std::unique_ptr<Registry>(registry)));

    return *registry;
}

auto parse_schema_or_name(const std::string &op)
{
    try {
        return torch::jit::parseSchemaOrName(op);
    } catch (const std::exception &failure) {
        C10_THROW_ERROR(ValueError, failure.what());
    }
}

c10::FunctionSchema schema_for_rules(const std::string &op)
{
    auto parsed = parse_schema_or_name(op);
    const auto *given = std::get_if<c10::FunctionSchema>(&parsed);
    c10::OperatorName name = given ? given->operator_name() : std::get<c10::OperatorName>(parsed);
    auto handle = c10::Dispatcher::singleton().findSchema(name);

    TORCH_CHECK_VALUE(name.getNamespace() != "aten", name, " is ATen's, and has the table's rules");
    TORCH_CHECK_VALUE(given || handle, "there is no operator ", name, "; give its whole schema");
    TORCH_CHECK_VALUE(!given || !handle || c10::toString(*given) == c10::toString(handle->schema()),
                      "libtorch has another schema: ", handle->schema());
    return given ? *given : handle->schema();
}

/* `add` is one of the library's two functions, and `rules` its arguments after the schema. */
template <class Add, class... Rules>
const tinfer_op *add_rules(const std::string &op, Add add, Rules... rules)
{
    c10::FunctionSchema schema = schema_for_rules(op);
    tinfer_error error;
    const tinfer_op *added = registry().add_rules(schema, [&](auto *owner, auto **made) {
        return add(owner, c10::toString(schema).c_str(), rules..., made, &error);
    });

    TORCH_CHECK_VALUE(added, schema.operator_name(), ": ", message_of(error));
    meta::cover_if_enabled(schema.operator_name());
    return added;
}

} // namespace

c10::TypePtr item_type_of(c10::TypePtr type)
{
    if (type->kind() == c10::TypeKind::OptionalType)
        type = type->containedType(0);
    return type->kind() == c10::TypeKind::ListType ? type->containedType(0) : c10::TypePtr();
}

std::vector<c10::OperatorName> names_with_own_rules()
{
    return registry().names_with_rules();
}

const Operator &find_in_registry(const c10::OperatorHandle &handle)
{
    return registry().find(handle);
}

const tinfer_op *find_named_op(const c10::OperatorName &name)
{
    auto handle = c10::Dispatcher::singleton().findSchema(name);

    return handle ? find_op(*handle) : registry().find_with_rules(name);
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

const tinfer_op *register_rules(const std::string &op, const tinfer_op_rules &rules)
{
    return add_rules(op, tinfer_context_register, &rules);
}

const tinfer_op *register_rules(const std::string &op, const char *dtype, tinfer_shape_rule *shape,
                                void *user)
{
    return add_rules(op, tinfer_context_register_rule, dtype, shape, user);
}

} // namespace tinfer
