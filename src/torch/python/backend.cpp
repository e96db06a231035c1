#include "torch/python/backend.hpp"

#include "torch/delayed/delayed.hpp"
#include "torch/describe.hpp"
#include "torch/executor/interpreter.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <chrono>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/Generator.h>
#include <unistd.h>

namespace tinfer::python
{
namespace
{

bool is_main_thread()
{
    return gettid() == getpid();
}

tinfer_exception exception_of(PyObject *type)
{
    py::module_ native = py::module_::import("torch._C");
    const std::pair<PyObject *, tinfer_exception> classes[] = {
        {PyExc_IndexError, TINFER_INDEX_ERROR},
        {PyExc_ValueError, TINFER_VALUE_ERROR},
        {PyExc_TypeError, TINFER_TYPE_ERROR},
        {PyExc_NotImplementedError, TINFER_NOT_IMPLEMENTED_ERROR},
        {native.attr("_LinAlgError").ptr(), TINFER_LINALG_ERROR},
        {native.attr("OutOfMemoryError").ptr(), TINFER_OUT_OF_MEMORY_ERROR}};

    for (auto [base, exception] : classes)
        if (PyErr_GivenExceptionMatches(type, base))
            return exception;
    return TINFER_RUNTIME_ERROR;
}

class Python final : public Interpreter
{
    void wait(c10::function_ref<void()> block) override
    {
        std::optional<py::gil_scoped_release> unlocked;

        if (Py_IsInitialized() && PyGILState_Check())
            unlocked.emplace();
        block();
    }

    /* Taking the interpreter's lock can take 5 ms, so this looks only now and then. */
    bool is_interrupted() override
    {
        using namespace std::chrono;
        thread_local steady_clock::time_point next_look;

        if (steady_clock::now() < next_look)
            return false;
        next_look = steady_clock::now() + 50ms;
        if (!is_main_thread() || !Py_IsInitialized())
            return false;

        const py::gil_scoped_acquire locked;

        if (!PyOS_InterruptOccurred())
            return false;
        /* Looking has cleared the signal. */
        PyErr_SetInterrupt();
        return true;
    }

    void handle_signals() override
    {
        const py::gil_scoped_acquire locked;

        if (PyErr_CheckSignals() < 0)
            throw py::error_already_set();
    }

    void classify(tinfer_error &error) override
    {
        try {
            throw;
        } catch (py::error_already_set &raised) {
            const py::gil_scoped_acquire locked;

            classify(raised.type().ptr(), error);
        } catch (python_error &raised) {
            const py::gil_scoped_acquire locked;

            raised.persist();
            classify(raised.type, error);
        } catch (...) { /* NOLINT(bugprone-empty-catch): it is not Python's */
        }
    }

    static void classify(PyObject *type, tinfer_error &error)
    {
        error.exception = exception_of(type);
        if (PyErr_GivenExceptionMatches(type, PyExc_KeyboardInterrupt) && is_main_thread()) {
            error.status = TINFER_INTERRUPTED;
            PyErr_SetInterrupt();
        }
    }
};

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
    tinfer_error error;

    TORCH_CHECK(tinfer_delayed_register(&error) == TINFER_OK, message_of(error));
    handle = at::detail::getDefaultCPUGenerator();
    handle.set_pyobj(generator.ptr());
}

void allow_deferral(const std::string &name)
{
    tinfer_error error;

    TORCH_CHECK_VALUE(tinfer_torch_allow_deferral(name.c_str(), &error) == TINFER_OK,
                      message_of(error));
}

std::string format_trace(bool graphviz)
{
    return formatted(tinfer_trace_format, trace(),
                     graphviz ? TINFER_TRACE_GRAPHVIZ : TINFER_TRACE_NOTATION);
}

void set_limits(size_t calls, size_t bytes)
{
    tinfer_trace_set_limit(trace(), calls);
    tinfer_trace_set_byte_limit(trace(), bytes);
}

at::Tensor make_writes_depend_on(const std::vector<at::Tensor> &needed)
{
    return delayed::make_writes_depend_on(needed);
}

} // namespace

void define_backend(py::module_ &module)
{
    using torch::wrap_pybind_function;
    using torch::wrap_pybind_function_no_gil;

    interpreter() = new Python;
    module.attr("BYTE_LIMIT") = TINFER_BYTE_LIMIT;
    module.def("register_delayed", wrap_pybind_function(register_delayed));
    module.def("allow_deferral", wrap_pybind_function(allow_deferral));
    module.def("flush", wrap_pybind_function_no_gil(delayed::flush));
    module.def("settle", wrap_pybind_function_no_gil(delayed::settle));
    module.def("hold_for_fork", delayed::hold_for_fork);
    module.def("release_after_fork", delayed::release_after_fork);
    module.def("is_spoiled", wrap_pybind_function_no_gil(delayed::is_spoiled));
    module.def("make_writes_depend_on", wrap_pybind_function_no_gil(make_writes_depend_on));
    module.def("format_trace", wrap_pybind_function_no_gil(format_trace));
    module.def("set_limits", set_limits);
    module.def("pending", [] { return tinfer_trace_pending(trace()); });
    module.def("failures", [] { return tinfer_trace_gauge(trace(), TINFER_GAUGE_FAILURES); });
    module.def("count", [](int counter) {
        return tinfer_delayed_count(static_cast<tinfer_delayed_counter>(counter));
    });
    module.def("default_generator",
               [] { return at::globalContext().defaultGenerator(delayed::device); });
}

} // namespace tinfer::python
