/* What the adapter knows of a dispatcher's operator. */
#ifndef TINFER_TORCH_OPERATORS_HPP
#define TINFER_TORCH_OPERATORS_HPP

#include <tinfer/adapter.hpp>

namespace tinfer
{

struct Operator {
    struct Argument {
        /* An IValue holds dtypes, layouts and memory formats as plain ints. */
        tinfer_tag int_tag;
        bool holds_ints;
        bool takes_none;
        bool is_opaque;
    };

    std::atomic<const c10::OperatorName *> identity; /* null once libtorch has dropped it */
    const tinfer_op *op = nullptr;
    bool is_custom = false;
    uint8_t plain_returns = 0; /* 1 or 2, if none is a list and it has no unversioned writes */
    bool has_opaque_parameters = false;
    uint64_t unversioned_writes = 0; /* a bit for each argument whose version `finish` bumps */
    std::vector<Argument> arguments;
    std::vector<c10::TypePtr> return_item_types; /* null for a return that is no list */
};

/* Null for a type that is no list, and no optional list. */
c10::TypePtr item_type_of(c10::TypePtr type);

/* Those that register_rules has been called for, whether or not libtorch has them. */
std::vector<c10::OperatorName> names_with_own_rules();

C10_NOINLINE const Operator &find_in_registry(const c10::OperatorHandle &handle);

/* What the registry last gave for each hash of a handle, so that a call takes no lock. */
constexpr int recent_operator_bits = 14;
inline std::atomic<const Operator *> recent_operators[1 << recent_operator_bits];

C10_ALWAYS_INLINE const Operator &known_operator(const c10::OperatorHandle &handle)
{
    const c10::OperatorName *identity = &handle.operator_name();
    auto &slot =
        recent_operators[reinterpret_cast<uintptr_t>(identity) * UINT64_C(0x9e3779b97f4a7c15) >>
                         (64 - recent_operator_bits)];
    const Operator *known = slot.load(std::memory_order_acquire);

    if (C10_UNLIKELY(!known || known->identity.load(std::memory_order_relaxed) != identity)) {
        known = &find_in_registry(handle);
        slot.store(known, std::memory_order_release);
    }
    return *known;
}

} // namespace tinfer

#endif
