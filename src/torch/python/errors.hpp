/* The exceptions of tinfer.infer. */
#ifndef TINFER_TORCH_PYTHON_ERRORS_HPP
#define TINFER_TORCH_PYTHON_ERRORS_HPP

#include "torch/python/spec.hpp"

namespace tinfer::python
{

void define_errors(py::module_ &module);

/* An InvalidCallError that is also of the class that eager raises. */
[[noreturn]] void raise_invalid(const std::string &message,
                                tinfer_exception eager_class = TINFER_RUNTIME_ERROR);
[[noreturn]] void raise_unknown(const std::string &message);
[[noreturn]] void raise(const tinfer_error &error, const std::string &addition = "");

/* To be called in a catch block. What is neither of the two exceptions, nor a reason to stop the
 * program, becomes an UnknownResultError. */
[[noreturn]] void reraise_as_documented();

/* What a rule that is written in Python raised, as the status and the error of its call. */
tinfer_status report_raised(const py::error_already_set &raised, tinfer_error *error);

} // namespace tinfer::python

#endif
