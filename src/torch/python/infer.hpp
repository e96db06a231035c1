#ifndef TINFER_TORCH_PYTHON_INFER_HPP
#define TINFER_TORCH_PYTHON_INFER_HPP

#include "torch/python/context.hpp"

namespace tinfer::python
{

/* A function `infer` of this target, which needs TensorSpec and the exceptions. */
py::object infer_function(const PythonTarget &target);

} // namespace tinfer::python

#endif
