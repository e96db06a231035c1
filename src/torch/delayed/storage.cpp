#include "torch/delayed/storage.hpp"

#include <ATen/native/Resize.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <deque>
#include <unistd.h>

namespace tinfer::delayed
{
namespace
{

/* A range of addresses, which one storage has at a time. */
struct Range {
    tinfer_storage *record;
    uintptr_t start;
    Range *next_free = nullptr;
    int64_t failures_before = 0;
};

/* No process has memory up here. A range holds 256 GB, and there are 16 million. */
constexpr uintptr_t first_address = uintptr_t{1} << 62;
constexpr int range_bits = 38;

struct Ranges {
    std::deque<Range> all;
    Range *free = nullptr;
};

Ranges &ranges()
{
    static auto *const made = new Ranges;

    return *made;
}

int64_t gauge(tinfer_gauge which)
{
    return static_cast<int64_t>(tinfer_trace_gauge(tinfer_delayed_trace(), which));
}

void release_range(void *context)
{
    auto *range = static_cast<Range *>(context);
    std::unique_lock lock(address_mutex());
    tinfer_storage *record = std::exchange(range->record, nullptr);

    range->next_free = std::exchange(ranges().free, range);
    lock.unlock();
    tinfer_storage_release(record);
}

c10::DataPtr pointer_to(tinfer_storage *record)
{
    const std::lock_guard lock(address_mutex());
    auto &[all, free] = ranges();
    Range *range =
        free ? std::exchange(free, free->next_free)
             : &all.emplace_back(Range{nullptr, first_address + (all.size() << range_bits)});

    range->record = record;
    range->failures_before = gauge(TINFER_GAUGE_FAILURES);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return {reinterpret_cast<void *>(range->start), range, release_range, device};
}

Range *own_range(const c10::StorageImpl &storage)
{
    return storage.data_ptr().cast_context<Range>(release_range);
}

Range range_around(const void *pointer)
{
    size_t index = (reinterpret_cast<uintptr_t>(pointer) - first_address) >> range_bits;
    const std::lock_guard lock(address_mutex());

    TORCH_CHECK(index < ranges().all.size() && ranges().all[index].record,
                "this storage points to no memory of the delayed device");
    return ranges().all[index];
}

void require_room(tinfer_status status)
{
    TORCH_CHECK(status == TINFER_OK, "cannot make a delayed storage: ", tinfer_status_name(status));
}

tinfer_storage *new_record(c10::Storage contents)
{
    tinfer_storage *record = nullptr;

    require_room(
        tinfer_storage_create(tinfer_delayed_trace(), contents.unsafeGetStorageImpl(), &record));
    tinfer_storage_set_bytes(record, contents.unsafeReleaseStorageImpl()->nbytes());
    return record;
}

c10::Storage buffer_of(tinfer_storage *record, size_t bytes, bool for_writing)
{
    void *buffer = nullptr;

    run_pending([&](tinfer_error *error) {
        return tinfer_storage_materialize(record, for_writing, &buffer, error);
    });
    return buffer_storage(buffer, bytes);
}

c10::Storage contents_at(const void *pointer, size_t bytes, bool for_writing)
{
    if (bytes == 0)
        return new_storage(c10::kCPU, 0);

    Range range = range_around(pointer);
    size_t offset = reinterpret_cast<uintptr_t>(pointer) - range.start;
    c10::Storage whole = buffer_of(range.record, offset + bytes, for_writing);
    char *data = static_cast<char *>(whole.mutable_data()) + offset;

    return {c10::Storage::use_byte_size_t(), bytes,
            c10::DataPtr(
                data, whole.unsafeReleaseStorageImpl(),
                [](void *kept) { tinfer_torch_executor()->release(nullptr, kept); }, c10::kCPU)};
}

/* Its statistics count the contents that exist, so a tensor whose call is pending takes nothing. It
 * has no cache. */
class Allocator final : public c10::DeviceAllocator
{
    c10::DataPtr allocate(size_t bytes) override
    {
        return pointer_to(new_record(new_storage(c10::kCPU, bytes)));
    }

    void copy_data(void *destination, const void *source, size_t bytes) const override
    {
        default_copy_data(contents_at(destination, bytes, true).mutable_data(),
                          contents_at(source, bytes, false).data(), bytes);
    }

    bool initialized() override
    {
        return true;
    }

    void emptyCache(c10::MempoolId_t) override
    {
    }

    void recordStream(const c10::DataPtr &, c10::Stream) override
    {
    }

    c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex) override
    {
        c10::CachingDeviceAllocator::DeviceStats stats;
        c10::CachingAllocator::Stat bytes;

        bytes.current = gauge(TINFER_GAUGE_BYTES);
        bytes.peak = gauge(TINFER_GAUGE_PEAK_BYTES);
        bytes.freed = gauge(TINFER_GAUGE_FREED_BYTES) - freed_at_reset_;
        bytes.allocated = bytes.current - bytes_at_reset_ + bytes.freed;
        for (auto *kind : {&stats.allocated_bytes, &stats.reserved_bytes, &stats.active_bytes,
                           &stats.requested_bytes})
            kind->at(static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE)) = bytes;
        return stats;
    }

    void resetAccumulatedStats(c10::DeviceIndex) override
    {
        bytes_at_reset_ = gauge(TINFER_GAUGE_BYTES);
        freed_at_reset_ = gauge(TINFER_GAUGE_FREED_BYTES);
    }

    void resetPeakStats(c10::DeviceIndex) override
    {
        tinfer_trace_reset_peak(tinfer_delayed_trace());
    }

    std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex) override
    {
        size_t page = sysconf(_SC_PAGESIZE);

        return {page * sysconf(_SC_AVPHYS_PAGES), page * sysconf(_SC_PHYS_PAGES)};
    }

    std::atomic<int64_t> bytes_at_reset_ = 0, freed_at_reset_ = 0;
};

} // namespace

std::mutex &address_mutex()
{
    static std::mutex mutex;

    return mutex;
}

void register_allocator()
{
    c10::SetAllocator(device.type(), new Allocator);
}

c10::Storage storage_for(tinfer_storage *record, size_t bytes)
{
    return {c10::Storage::use_byte_size_t(), bytes, pointer_to(record),
            c10::GetAllocator(device.type()), true};
}

c10::Storage storage_with(c10::Storage contents)
{
    size_t bytes = contents.nbytes();

    return storage_for(new_record(std::move(contents)), bytes);
}

tinfer_storage *record_of(const c10::StorageImpl &storage)
{
    const Range *range = own_range(storage);

    return range ? range->record : nullptr;
}

bool is_older_than_a_failure(const c10::StorageImpl &storage)
{
    return own_range(storage)->failures_before < gauge(TINFER_GAUGE_FAILURES);
}

c10::Storage materialize(const c10::StorageImpl &storage, bool for_writing)
{
    tinfer_storage *record = record_of(storage);

    return record ? buffer_of(record, storage.nbytes(), for_writing)
                  : contents_at(storage.data(), storage.nbytes(), for_writing);
}

void note_resized(const c10::Storage &storage, size_t bytes)
{
    storage.set_nbytes(bytes);
    if (tinfer_storage *record = record_of(*storage.unsafeGetStorageImpl()))
        tinfer_storage_set_bytes(record, bytes);
}

void resize_storage(const c10::Storage &storage, size_t bytes)
{
    Range *range = own_range(*storage.unsafeGetStorageImpl());

    TORCH_CHECK(range && storage.resizable(), "Trying to resize storage that is not resizable");
    TORCH_CHECK(bytes <= INT64_MAX, "a storage cannot have a negative size");
    if (bytes == 0) {
        /* The old contents go once their pending readers have, and pending writes with them. */
        tinfer_storage_release(std::exchange(range->record, new_record(new_storage(c10::kCPU, 0))));
    } else if (bytes < storage.nbytes()) {
        at::native::resize_bytes_cpu(buffer_of(range->record, bytes, true).unsafeGetStorageImpl(),
                                     bytes);
    }
    /* The executor grows a buffer when it next meets it. */
    note_resized(storage, bytes);
}

} // namespace tinfer::delayed
