#include "torch/executor/kinds.hpp"

#include "torch/boxed.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <tinfer/torch.h>

namespace tinfer
{
namespace
{

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names)
{
    return std::ranges::find(names, name) != names.end();
}

KernelKind find_kind(const tinfer_op *op)
{
    std::string_view name = tinfer_op_name(op);

    /* The second is the adapter's name for an ATen operator that the table lacks. */
    if (!is_one_of(tinfer_op_domain(op), {"aten", "libtorch"}))
        return KernelKind::foreign;
    if (name.find("attention") != name.npos || name.starts_with("_transformer"))
        return KernelKind::attention;
    for (const char *word : {"conv", "gru", "lstm", "rnn"})
        if (name.find(word) != name.npos)
            return KernelKind::layer;
    if (name.find("empty") != name.npos)
        return KernelKind::allocates;
    if (is_one_of(name, {"rand", "randn", "rand_like", "randn_like", "uniform_", "normal_",
                         "random_", "cauchy_", "exponential_", "geometric_", "log_normal_"}))
        return KernelKind::draws;
    /* GELU is the one that oneDNN may take. */
    if ((tinfer_op_has_tag(op, "pointwise") && !name.starts_with("gelu")) ||
        name.starts_with("_foreach_"))
        return KernelKind::pointwise;
    if (is_one_of(name,
                  {"_to_copy", "arange",    "cat",           "copy_",    "eye",      "fill_",
                   "full",     "full_like", "linspace",      "new_full", "new_ones", "new_zeros",
                   "ones",     "ones_like", "scalar_tensor", "stack",    "tril",     "triu",
                   "zero_",    "zeros",     "zeros_like"}))
        return KernelKind::plain;
    return KernelKind::chooses;
}

struct Deferrable {
    std::mutex mutex;
    std::set<std::string, std::less<>> names;
};

Deferrable &deferrable()
{
    static auto *const declared = new Deferrable;

    return *declared;
}

} // namespace

KernelKind kind_of(const tinfer_op *op)
{
    /* Each holds an operator's address, with its kind in the bits that alignment leaves free. */
    static std::atomic<uintptr_t> recent[1024];
    auto address = reinterpret_cast<uintptr_t>(op);
    auto &slot = recent[address * UINT64_C(0x9e3779b97f4a7c15) >> 54];
    uintptr_t found = slot.load(std::memory_order_relaxed);

    if ((found & ~uintptr_t{7}) != address) {
        found = address | static_cast<uintptr_t>(find_kind(op));
        slot.store(found, std::memory_order_relaxed);
    }
    return static_cast<KernelKind>(found & 7);
}

} // namespace tinfer

tinfer_status tinfer_torch_allow_deferral(const char *name, tinfer_error *error)
{
    std::string_view given = name;

    if (given.find("::") == given.npos || given.find('(') != given.npos)
        return tinfer_error_set(
            error, TINFER_INVALID,
            "'%s' is no operator's name, as mylib::scale or mylib::scale.out is", name);
    try {
        const std::lock_guard lock(tinfer::deferrable().mutex);

        tinfer::deferrable().names.emplace(given);
        return TINFER_OK;
    } catch (...) {
        return tinfer::report_exception(error);
    }
}

bool tinfer_torch_can_defer(const tinfer_op *op)
{
    if (tinfer::kind_of(op) != tinfer::KernelKind::foreign)
        return true;
    try {
        std::string name = c10::str(tinfer_op_domain(op), "::", tinfer_op_name(op));
        const char *overload = *tinfer_op_overload(op) ? tinfer_op_overload(op) : "default";
        const std::lock_guard lock(tinfer::deferrable().mutex);

        return tinfer::deferrable().names.contains(name) ||
               tinfer::deferrable().names.contains(name + "." + overload);
    } catch (const std::bad_alloc &) {
        return false;
    }
}
