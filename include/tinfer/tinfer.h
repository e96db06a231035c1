/* tinfer tells what a tensor operator would return, without running it.
 *
 * The library never prints, aborts or throws, and keeps no global state. Unless a declaration says
 * otherwise, a pointer argument is borrowed for the length of the call and must not be null, and
 * any thread may make the call as long as no other thread writes to the same objects. */
#ifndef TINFER_TINFER_H
#define TINFER_TINFER_H

#include <tinfer/context.h>
#include <tinfer/dtype.h>
#include <tinfer/infer.h>
#include <tinfer/lazy.h>
#include <tinfer/notation.h>
#include <tinfer/onnx_ops.h>
#include <tinfer/op.h>
#include <tinfer/status.h>
#include <tinfer/symbols.h>
#include <tinfer/value.h>

#endif
