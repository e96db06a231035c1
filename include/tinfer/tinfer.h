/* tinfer tells what a tensor operator would return, without running it.
 *
 * The library never prints, aborts or throws, and keeps no global state. status.h has the
 * rules on pointers and threads that hold for every header. */
#ifndef TINFER_TINFER_H
#define TINFER_TINFER_H

#include <tinfer/context.h>
#include <tinfer/dtype.h>
#include <tinfer/infer.h>
#include <tinfer/lazy.h>
#include <tinfer/notation.h>
#include <tinfer/onnx_ops.h>
#include <tinfer/op.h>
#include <tinfer/rule.h>
#include <tinfer/status.h>
#include <tinfer/symbols.h>
#include <tinfer/target.h>
#include <tinfer/value.h>

#endif
