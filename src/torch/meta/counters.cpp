/* How often the rules have had the last word on meta and fake tensors, and how often PyTorch. */
#include "torch/meta/meta.hpp"

#include <tinfer/torch.h>

namespace tinfer::meta
{
namespace
{

std::atomic<uint64_t> rule_count;

struct Fallbacks {
    std::mutex mutex;
    std::unordered_map<c10::OperatorName, uint64_t> counts;
};

/* Never destroyed: other threads may still dispatch while the process exits. */
Fallbacks &counted_fallbacks()
{
    static auto *const counted = new Fallbacks;

    return *counted;
}

} // namespace

void count_rule()
{
    rule_count.fetch_add(1, std::memory_order_relaxed);
}

void count_fallback(const c10::OperatorHandle &handle)
{
    std::lock_guard lock(counted_fallbacks().mutex);

    counted_fallbacks().counts[handle.operator_name()]++;
}

std::map<std::string, uint64_t> fallbacks()
{
    std::lock_guard lock(counted_fallbacks().mutex);
    std::map<std::string, uint64_t> named;

    for (const auto &[name, count] : counted_fallbacks().counts)
        named[c10::toString(name)] = count;
    return named;
}

} // namespace tinfer::meta

uint64_t tinfer_torch_meta_count(tinfer_meta_counter counter)
{
    uint64_t total = 0;

    if (counter == TINFER_META_RULE)
        return tinfer::meta::rule_count;
    if (counter == TINFER_META_FALLBACK)
        for (const auto &[name, count] : tinfer::meta::fallbacks())
            total += count;
    return total;
}
