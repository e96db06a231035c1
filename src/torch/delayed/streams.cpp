/* The device's one index, its streams and its events. All streams share the trace, in program
 * order, so none waits for another. Waiting for one, or asking whether it is done, runs what is
 * pending. */
#include "torch/delayed/delayed.hpp"

#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <chrono>

namespace tinfer::delayed
{
namespace
{

using Moment = std::chrono::steady_clock::time_point;

std::atomic<c10::StreamId> last_stream;
thread_local c10::StreamId current_stream;

c10::Stream stream_numbered(c10::StreamId id)
{
    return c10::Stream(c10::Stream::UNSAFE, device, id);
}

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

    c10::DeviceCapability getDeviceCapability(c10::Device) const override
    {
        return {};
    }

    /* Autograd asks this before it queues a node of the device. */
    c10::Stream getStream(c10::Device) const noexcept override
    {
        keep_autograd_on_this_thread();
        return stream_numbered(current_stream);
    }

    c10::Stream getDefaultStream(c10::Device) const override
    {
        return stream_numbered(0);
    }

    c10::Stream getStreamFromGlobalPool(c10::Device wanted, bool) const override
    {
        return getNewStream(wanted, 0);
    }

    c10::Stream getNewStream(c10::Device wanted, int) const override
    {
        require_only_index(wanted);
        return stream_numbered(++last_stream);
    }

    c10::Stream exchangeStream(c10::Stream stream) const noexcept override
    {
        keep_autograd_on_this_thread();
        return stream_numbered(std::exchange(current_stream, stream.id()));
    }

    bool queryStream(const c10::Stream &) const override
    {
        flush();
        return true;
    }

    void synchronizeStream(const c10::Stream &) const override
    {
        flush();
    }

    void synchronizeDevice(c10::DeviceIndex) const override
    {
        flush();
    }

    /* An event that keeps time runs the work before it, or the time would be that of recording. */
    void record(void **event, const c10::Stream &, c10::DeviceIndex,
                c10::EventFlag flag) const override
    {
        if (flag == c10::EventFlag::BACKEND_DEFAULT)
            flush();
        if (!*event)
            *event = new Moment;
        *static_cast<Moment *>(*event) = std::chrono::steady_clock::now();
    }

    void destroyEvent(void *event, c10::DeviceIndex) const noexcept override
    {
        delete static_cast<Moment *>(event);
    }

    void block(void *, const c10::Stream &) const override
    {
    }

    bool queryEvent(void *event) const override
    {
        synchronizeEvent(event);
        return true;
    }

    void synchronizeEvent(void *event) const override
    {
        if (event)
            flush();
    }

    double elapsedTime(void *start, void *end, c10::DeviceIndex) const override
    {
        TORCH_CHECK_VALUE(start && end, "both events must be recorded first");
        return std::chrono::duration<double, std::milli>(*static_cast<Moment *>(end) -
                                                         *static_cast<Moment *>(start))
            .count();
    }
};

} // namespace

void require_only_index(c10::Device wanted)
{
    TORCH_CHECK(wanted.index() <= 0, "there is no device ", wanted, ", only ", device);
}

void register_guard()
{
    c10::impl::registerDeviceGuard(device.type(), new Guard);
}

} // namespace tinfer::delayed
