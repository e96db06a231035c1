/* The exceptions of tinfer.infer. */
#ifndef TINFER_TORCH_PYTHON_ERRORS_HPP
#define TINFER_TORCH_PYTHON_ERRORS_HPP

#include "torch/describe.hpp"
#include "torch/python/spec.hpp"

namespace tinfer::python
{

/* Set when the module is loaded, and never released. */
inline py::handle invalid_call_error, unknown_result_error;

[[noreturn]] inline void raise(py::handle type, const std::string &message)
{
    py::set_error(type, message.c_str());
    throw py::error_already_set();
}

/* A call that is over one of the library's limits may well suit PyTorch. */
[[noreturn]] inline void raise(const tinfer_error &error, const std::string &addition = "")
{
    bool is_invalid = error.status == TINFER_INVALID || error.status == TINFER_NO_KERNEL;

    raise(error.status == TINFER_NO_MEMORY ? py::handle(PyExc_MemoryError)
          : is_invalid                     ? invalid_call_error
                                           : unknown_result_error,
          message_of(error) + addition);
}

} // namespace tinfer::python

#endif
