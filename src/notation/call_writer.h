/* Writing calls and their results, as tinfer_call_format and tinfer_result_format do. */
#ifndef TINFER_NOTATION_CALL_WRITER_H
#define TINFER_NOTATION_CALL_WRITER_H

#include <tinfer/infer.h>

#include "types/value_writer.h"

size_t format_call(const writing *style, const tinfer_op *op, const tinfer_value *args,
                   size_t count, char *buffer, size_t capacity);
size_t format_result(const writing *style, const tinfer_op *op, const tinfer_result *result,
                     char *buffer, size_t capacity);

#endif
