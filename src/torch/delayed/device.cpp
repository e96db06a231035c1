/* What libtorch asks of a device besides kernels, and the device's C interface. */
#include "torch/delayed/delayed.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

namespace tinfer::delayed
{
namespace
{

/* Far above one training step of a large model, and about 35 MB of records. */
constexpr size_t first_limit = 100000;

std::atomic<tinfer_trace *> trace;
std::array<std::atomic<uint64_t>, TINFER_DELAYED_EXECUTED + 1> counters;
thread_local bool executing;

tinfer_status run_counted(void *user, const tinfer_step *step, tinfer_error *error)
{
    count(TINFER_DELAYED_EXECUTED);
    executing = true;

    tinfer_status status = tinfer_torch_executor()->run(user, step, error);

    executing = false;
    return status;
}

void release_record(void *record)
{
    tinfer_storage_release(static_cast<tinfer_storage *>(record));
}

/* It cannot be read through, but tells storages apart, as `copy_` and savers expect. */
c10::DataPtr pointer_to(tinfer_storage *record)
{
    return {record, record, release_record, device};
}

tinfer_storage *new_record(c10::Storage contents)
{
    tinfer_storage *record = nullptr;
    tinfer_status status = tinfer_storage_create(trace, contents.unsafeGetStorageImpl(), &record);

    TORCH_CHECK(status == TINFER_OK, "cannot make a delayed storage: ", tinfer_status_name(status));
    contents.unsafeReleaseStorageImpl();
    return record;
}

c10::Storage contents_of(const void *record, size_t bytes, bool for_writing)
{
    void *buffer = nullptr;
    tinfer_error error;

    if (tinfer_storage_materialize(static_cast<tinfer_storage *>(const_cast<void *>(record)),
                                   for_writing, &buffer, &error) != TINFER_OK)
        raise(error);
    return buffer_storage(buffer, bytes);
}

/* It has no cache and keeps no statistics, which torch.accelerator then reports as zeros. */
class Allocator final : public c10::DeviceAllocator
{
    c10::DataPtr allocate(size_t bytes) override
    {
        return pointer_to(new_record(new_storage(c10::kCPU, bytes)));
    }

    void copy_data(void *target, const void *source, size_t bytes) const override
    {
        default_copy_data(contents_of(target, bytes, true).mutable_data(),
                          contents_of(source, bytes, false).data(), bytes);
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
        return {};
    }

    void resetAccumulatedStats(c10::DeviceIndex) override
    {
    }

    void resetPeakStats(c10::DeviceIndex) override
    {
    }
};

/* One device with one stream. Nothing runs in the background, so every event has happened. */
class Guard final : public c10::impl::DeviceGuardImplInterface
{
    c10::DeviceType type() const override
    {
        return device.type();
    }

    c10::Device exchangeDevice(c10::Device wanted) const override
    {
        setDevice(wanted);
        return device;
    }

    c10::Device getDevice() const override
    {
        return device;
    }

    void setDevice(c10::Device wanted) const override
    {
        require_only_index(wanted);
    }

    void uncheckedSetDevice(c10::Device) const noexcept override
    {
    }

    c10::DeviceIndex deviceCount() const noexcept override
    {
        return 1;
    }

    c10::Stream getStream(c10::Device) const noexcept override
    {
        return c10::Stream(c10::Stream::DEFAULT, device);
    }

    c10::Stream getDefaultStream(c10::Device) const override
    {
        return getStream(device);
    }

    c10::Stream getNewStream(c10::Device, int) const override
    {
        return getStream(device);
    }

    c10::Stream exchangeStream(c10::Stream) const noexcept override
    {
        return getStream(device);
    }

    void record(void **, const c10::Stream &, c10::DeviceIndex, c10::EventFlag) const override
    {
    }

    void block(void *, const c10::Stream &) const override
    {
    }

    bool queryEvent(void *) const override
    {
        return true;
    }

    void synchronizeEvent(void *) const override
    {
    }

    bool queryStream(const c10::Stream &) const override
    {
        return true;
    }

    void synchronizeStream(const c10::Stream &) const override
    {
    }

    void synchronizeDevice(c10::DeviceIndex) const override
    {
        tinfer_error error;

        if (tinfer_trace_flush(trace, &error) != TINFER_OK)
            raise(error);
    }
};

class Hooks final : public at::PrivateUse1HooksInterface
{
    bool isBuilt() const override
    {
        return true;
    }

    bool isAvailable() const override
    {
        return true;
    }

    bool hasPrimaryContext(c10::DeviceIndex) const override
    {
        return true;
    }

    c10::DeviceIndex deviceCount() const override
    {
        return 1;
    }

    const at::Generator &getDefaultGenerator(c10::DeviceIndex) const override
    {
        return at::detail::getDefaultCPUGenerator();
    }

    at::Generator getNewGenerator(c10::DeviceIndex) const override
    {
        return at::detail::createCPUGenerator();
    }

    c10::Allocator *getPinnedMemoryAllocator() const override
    {
        return c10::GetAllocator(c10::kCPU);
    }

    void resizePrivateUse1Bytes(const c10::Storage &storage, size_t bytes) const override
    {
        storage.set_nbytes(bytes);
    }
};

/* Nothing here is ever destroyed, since tensors and autograd's threads outlive static objects. */
void register_device()
{
    const tinfer_executor executor = {run_counted, tinfer_torch_executor()->release, nullptr};
    tinfer_trace *made = nullptr;

    TORCH_CHECK(!c10::impl::hasDeviceGuardImpl(device.type()),
                "another backend already has libtorch's PrivateUse1 device");
    c10::register_privateuse1_backend("delayed");
    if (tinfer_trace_create(nullptr, &executor, &made) != TINFER_OK)
        throw std::bad_alloc();
    tinfer_trace_set_limit(made, first_limit);
    trace = made;
    c10::impl::registerDeviceGuard(device.type(), new Guard);
    at::RegisterPrivateUse1HooksInterface(new Hooks);
    c10::SetAllocator(device.type(), new Allocator);
    share_default_generator();
    register_kernels();
    register_autocast();
}

} // namespace

void require_only_index(c10::Device wanted)
{
    TORCH_CHECK(wanted.index() <= 0, "there is no device ", wanted, ", only ", device);
}

void count(tinfer_delayed_counter counter)
{
    counters[counter].fetch_add(1, std::memory_order_relaxed);
}

bool is_executing()
{
    return executing;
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
    const c10::DataPtr &pointer = storage.data_ptr();

    /* Pickling wraps the data pointer of a storage in another, which does not own it. */
    TORCH_CHECK(pointer.get_deleter() == release_record || (pointer && !pointer.get_context()),
                "this storage was not made by the delayed device");
    return static_cast<tinfer_storage *>(pointer.get());
}

c10::Storage materialize(const c10::StorageImpl &storage, bool for_writing)
{
    return contents_of(record_of(storage), storage.nbytes(), for_writing);
}

} // namespace tinfer::delayed

tinfer_status tinfer_delayed_register(tinfer_error *error)
{
    static std::once_flag once;

    try {
        std::call_once(once, tinfer::delayed::register_device);
        return TINFER_OK;
    } catch (...) {
        return tinfer::report_exception(error);
    }
}

tinfer_trace *tinfer_delayed_trace(void)
{
    return tinfer::delayed::trace;
}

uint64_t tinfer_delayed_count(tinfer_delayed_counter counter)
{
    using tinfer::delayed::counters;

    return static_cast<size_t>(counter) < counters.size() ? counters[counter].load() : 0;
}
