/* Values as Python prints them in PyTorch's graphs and logs, where the notation has another way. */
#ifndef TINFER_TYPES_PYTHON_READER_H
#define TINFER_TYPES_PYTHON_READER_H

#include "types/scanner.h"

/* `torch`, `math`, `np` and the like, and their `inf`, `nan`, `pi` and `e`. */
bool is_python_module(word name);
bool module_constant(word name, tinfer_value *value);

/* `device(type='cpu')`, `torch.Size([2])`, `float('inf')`, `tensor([1, 2])` and so on. Reading
 * starts after the name. */
bool is_python_constructor(word name);
bool read_python_constructor(scanner *in, word name, tinfer_value *value);

/* `-math.inf` and `-float('inf')` */
bool at_negated_float(scanner *in);
bool read_negated_float(scanner *in, tinfer_value *value);

/* A dict, or `<torch._C.Generator object at 0x7f>`. All but a generator are opaque. */
bool read_python_object(scanner *in, tinfer_value *value);

/* `x: "f32[2]"`, `t$1: f32[2]` or `%x: f32[2]`, from anywhere in the label. */
bool read_labelled(scanner *in, tinfer_value *value);

#endif
