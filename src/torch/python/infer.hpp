#ifndef TINFER_TORCH_PYTHON_INFER_HPP
#define TINFER_TORCH_PYTHON_INFER_HPP

#include "torch/python/spec.hpp"

namespace tinfer::python
{

/* Adds `infer` and `Target`, which need TensorSpec and the exceptions. */
void define_infer(py::module_ &module);

} // namespace tinfer::python

#endif
