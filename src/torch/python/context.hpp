/* tinfer.Target and tinfer.Context: what a call from Python is answered under. */
#ifndef TINFER_TORCH_PYTHON_CONTEXT_HPP
#define TINFER_TORCH_PYTHON_CONTEXT_HPP

#include "torch/python/dims.hpp"

namespace tinfer::python
{

struct PythonTarget {
    explicit PythonTarget(const std::string &spelling);

    std::string text() const;

    Target target;
    std::shared_ptr<tinfer_context> reading; /* for calls as text, whose names change a context */
    std::shared_ptr<tinfer_context> symbols; /* of a tinfer.Context; else null */
};

void define_contexts(py::module_ &module);

} // namespace tinfer::python

#endif
