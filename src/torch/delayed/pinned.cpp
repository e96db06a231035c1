#include "torch/delayed/storage.hpp"

#include <ATen/core/CachingHostAllocator.h>
#include <c10/core/impl/alloc_cpu.h>
#include <map>

namespace tinfer::delayed
{
namespace
{

/* From the start of each block to its end. */
std::map<const char *, const char *> &pinned_blocks()
{
    static auto *const blocks = new std::map<const char *, const char *>;

    return *blocks;
}

void unpin(void *data)
{
    const std::lock_guard lock(address_mutex());

    pinned_blocks().erase(static_cast<char *>(data));
    c10::free_cpu(data);
}

/* It has no cache, and a copy has ended by the time that it returns. */
class PinnedAllocator final : public at::HostAllocator
{
    c10::DataPtr allocate(size_t bytes) override
    {
        auto *data = static_cast<char *>(c10::alloc_cpu(bytes));
        c10::DataPtr owned(data, data, unpin, c10::kCPU);
        const std::lock_guard lock(address_mutex());

        if (data)
            pinned_blocks()[data] = data + bytes;
        return owned;
    }

    void copy_data(void *destination, const void *source, size_t bytes) const override
    {
        default_copy_data(destination, source, bytes);
    }

    bool record_event(void *, void *, c10::Stream) override
    {
        return true;
    }

    at::HostStats get_stats() override
    {
        return {};
    }

    void empty_cache() override
    {
    }

    void reset_accumulated_stats() override
    {
    }

    void reset_peak_stats() override
    {
    }
};

} // namespace

void register_pinned_allocator()
{
    at::setHostAllocator(device.type(), new PinnedAllocator);
}

bool is_pinned(const void *data)
{
    const std::lock_guard lock(address_mutex());
    auto after = pinned_blocks().upper_bound(static_cast<const char *>(data));

    return after != pinned_blocks().begin() && data < std::prev(after)->second;
}

} // namespace tinfer::delayed
