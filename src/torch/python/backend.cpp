#include "torch/python/backend.hpp"

#include "torch/describe.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <tinfer/torch.h>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/Generator.h>

namespace tinfer::python
{
namespace
{

void require(tinfer_status (*step)(tinfer_error *))
{
    tinfer_error error;

    TORCH_CHECK(step(&error) == TINFER_OK, message_of(error));
}

tinfer_trace *trace()
{
    TORCH_CHECK(tinfer_delayed_trace(), "import tinfer.backend first");
    return tinfer_delayed_trace();
}

/* The device replaces libtorch's default generator, of which Python has its own handle. */
void register_delayed()
{
    py::object generator = py::module_::import("torch").attr("default_generator");
    at::Generator &handle = reinterpret_cast<THPGenerator *>(generator.ptr())->cdata;

    require(tinfer_delayed_register);
    handle = at::detail::getDefaultCPUGenerator();
    handle.set_pyobj(generator.ptr());
}

void flush()
{
    require([](tinfer_error *error) { return tinfer_trace_flush(trace(), error); });
}

std::string format_trace(bool graphviz)
{
    return formatted(tinfer_trace_format, trace(),
                     graphviz ? TINFER_TRACE_GRAPHVIZ : TINFER_TRACE_NOTATION);
}

} // namespace

void define_backend(py::module_ &module)
{
    module.def("register_delayed", register_delayed);
    /* A kernel that runs on another thread may hold the trace and want the interpreter. */
    module.def("flush", torch::wrap_pybind_function_no_gil(flush));
    module.def("format_trace", torch::wrap_pybind_function_no_gil(format_trace));
    module.def("pending", [] { return tinfer_trace_pending(trace()); });
    module.def("set_limit", [](size_t limit) { tinfer_trace_set_limit(trace(), limit); });
    module.def("count", [](int counter) {
        return tinfer_delayed_count(static_cast<tinfer_delayed_counter>(counter));
    });
}

} // namespace tinfer::python
