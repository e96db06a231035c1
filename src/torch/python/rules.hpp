#ifndef TINFER_TORCH_PYTHON_RULES_HPP
#define TINFER_TORCH_PYTHON_RULES_HPP

#include "torch/python/spec.hpp"

namespace tinfer::python
{

/* Adds what tinfer.register is made of. */
void define_register(py::module_ &module);

} // namespace tinfer::python

#endif
