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
    };

    std::atomic<const c10::OperatorName *> identity; /* null once libtorch has dropped it */
    const tinfer_op *op = nullptr;
    bool is_custom = false;
    bool returns_one_item = false;
    std::vector<Argument> arguments;
    std::vector<c10::TypePtr> return_item_types; /* null for a return that is no list */
};

const Operator &known_operator(const c10::OperatorHandle &handle);

/* A context for each default dtype, alike in all else and never freed. */
class Contexts
{
public:
    explicit Contexts(void (*configure)(tinfer_context *));
    tinfer_context *current() const;

private:
    std::array<tinfer_context *, 64> by_dtype_{};
};

} // namespace tinfer

#endif
