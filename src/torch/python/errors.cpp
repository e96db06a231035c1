#include "torch/python/errors.hpp"

#include "torch/describe.hpp"

namespace tinfer::python
{
namespace
{

/* These are set when the module is loaded, and never released. The arrays go by tinfer_exception.
 */
constexpr size_t exception_count = TINFER_OUT_OF_MEMORY_ERROR + 1;
std::array<py::handle, exception_count> eager_classes, invalid_call_errors;
py::handle unknown_result_error;

py::handle define_error(py::handle home, const std::string &name, py::handle bases,
                        const char *meaning)
{
    py::object type =
        owned(PyErr_NewExceptionWithDoc(("tinfer." + name).c_str(), meaning, bases.ptr(), nullptr));

    home.attr(name.c_str()) = type;
    return type.release();
}

py::handle class_of_torch(const char *name)
{
    return py::object(py::module_::import("torch._C").attr(name)).release();
}

/* A kernel's message may hold any bytes. */
[[noreturn]] void raise_text(py::handle type, const std::string &message)
{
    py::set_error(type, owned(PyUnicode_DecodeUTF8(
                            message.data(), static_cast<Py_ssize_t>(message.size()), "replace")));
    throw py::error_already_set();
}

} // namespace

void define_errors(py::module_ &module)
{
    py::handle base = define_error(module, "InvalidCallError", PyExc_RuntimeError,
                                   "PyTorch would reject the call.");

    eager_classes = {PyExc_RuntimeError,
                     PyExc_IndexError,
                     PyExc_ValueError,
                     PyExc_TypeError,
                     PyExc_NotImplementedError,
                     class_of_torch("_LinAlgError"),
                     class_of_torch("OutOfMemoryError")};
    invalid_call_errors[TINFER_RUNTIME_ERROR] = base;
    /* As attributes of their base, pickle finds them and tracebacks show both names. */
    for (size_t i = TINFER_RUNTIME_ERROR + 1; i < exception_count; i++) {
        auto name = eager_classes[i].attr("__name__").attr("lstrip")("_").cast<std::string>();

        invalid_call_errors[i] =
            define_error(base, name, py::make_tuple(base, eager_classes[i]), nullptr);
        invalid_call_errors[i].attr("__qualname__") = "InvalidCallError." + name;
    }
    unknown_result_error = define_error(module, "UnknownResultError", PyExc_RuntimeError,
                                        "Only running the call would tell what it returns.");
}

void raise_invalid(const std::string &message, tinfer_exception eager_class)
{
    raise_text(invalid_call_errors.at(eager_class), message);
}

void raise_unknown(const std::string &message)
{
    raise_text(unknown_result_error, message);
}

/* A call that is over one of the library's limits may well suit PyTorch. */
void raise(const tinfer_error &error, const std::string &addition)
{
    if (error.status == TINFER_NO_MEMORY)
        throw std::bad_alloc();
    if (error.status == TINFER_INVALID || error.status == TINFER_NO_KERNEL)
        raise_invalid(message_of(error) + addition, error.exception);
    raise_unknown(message_of(error) + addition);
}

void reraise_as_documented()
{
    try {
        throw;
    } catch (py::error_already_set &raised) {
        if (!raised.matches(PyExc_Exception) || raised.matches(PyExc_MemoryError) ||
            raised.matches(invalid_call_errors[0]) || raised.matches(unknown_result_error))
            throw;
        py::raise_from(raised, unknown_result_error.ptr(), "an argument cannot be read");
        throw py::error_already_set();
    } catch (const std::bad_alloc &) {
        PyErr_NoMemory();
        throw py::error_already_set();
    } catch (const c10::Error &failure) {
        raise_unknown(failure.what_without_backtrace());
    } catch (const std::exception &failure) {
        PyErr_Clear();
        raise_unknown(failure.what());
    }
}

tinfer_status report_raised(const py::error_already_set &raised, tinfer_error *error)
{
    const char *message = raised.what();
    tinfer_status status = raised.matches(unknown_result_error) ? TINFER_NO_RULE
                           : raised.matches(PyExc_Exception)    ? TINFER_INVALID
                                                                : TINFER_FAILED;

    if (raised.matches(PyExc_KeyboardInterrupt))
        PyErr_SetInterrupt();
    tinfer_error_set(error, status, "%.*s", static_cast<int>(strcspn(message, "\n")), message);
    for (size_t i = 0; i < exception_count; i++)
        if (raised.matches(eager_classes[i]))
            error->exception = static_cast<tinfer_exception>(i);
    return status;
}

} // namespace tinfer::python
