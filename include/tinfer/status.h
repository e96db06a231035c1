/* Statuses, errors and the library's version.
 *
 * In all of these headers, unless a declaration says otherwise: a pointer argument is borrowed for
 * the length of the call and must not be null, though an `error` to be filled may be; and any
 * thread may make a call while no other writes to the same objects. */
#ifndef TINFER_STATUS_H
#define TINFER_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An answer is so short that the jump through the procedure linkage table would show. */
#if __has_attribute(noplt)
#define TINFER_ATTRIBUTES __attribute__((visibility("default"), noplt))
#else
#define TINFER_ATTRIBUTES __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define TINFER_API extern "C" TINFER_ATTRIBUTES
#else
#define TINFER_API extern TINFER_ATTRIBUTES
#endif

typedef struct tinfer_context tinfer_context;
typedef struct tinfer_op tinfer_op;

/* The numbers of every enumeration in these headers are fixed; later releases only add to them. */
typedef enum tinfer_status {
    TINFER_OK = 0,
    TINFER_INVALID = 1,          /* the input is malformed, or the real operator would reject it */
    TINFER_NO_KERNEL = 2,        /* the target has no kernel for these dtypes */
    TINFER_DATA_DEPENDENT = 3,   /* the call is valid, but part of the answer depends on contents */
    TINFER_NO_RULE = 4,          /* the answer is not known */
    TINFER_BUFFER_TOO_SMALL = 5, /* call again with more memory */
    TINFER_OVER_LIMIT = 6,       /* past one of the library's stated limits */
    TINFER_NO_MEMORY = 7,
    TINFER_FAILED = 8,     /* something outside the library failed: a file, an executor */
    TINFER_INTERRUPTED = 9 /* a flush was stopped, and what is left stays pending */
} tinfer_status;

/* The class of the exception that eager PyTorch raises for a failure, by its name in Python. */
typedef enum tinfer_exception {
    TINFER_RUNTIME_ERROR = 0,
    TINFER_INDEX_ERROR = 1,
    TINFER_VALUE_ERROR = 2,
    TINFER_TYPE_ERROR = 3,
    TINFER_NOT_IMPLEMENTED_ERROR = 4,
    TINFER_LINALG_ERROR = 5,
    TINFER_OUT_OF_MEMORY_ERROR = 6
} tinfer_exception;

/* Why a call failed. The caller owns it; it may be copied, and refers to none of the arguments.
 * One about a custom operator lasts only as long as that operator's context. Only `status`,
 * `exception` and `op` are meant to be read directly. */
typedef struct tinfer_error {
    tinfer_status status;
    tinfer_exception exception;
    const tinfer_op *op; /* null when the error is about no operator */
    const char *pattern;
    int64_t numbers[8];
    char text[320];
} tinfer_error;

/* Writes the message as one line. Like every `_format` function here, this follows snprintf: it
 * writes at most `capacity` bytes, terminator included, and returns the length of the whole text.
 * With no capacity, `buffer` may be null.
 *
 * `context` is the one that the failed call used, and may be null. */
TINFER_API size_t tinfer_error_format(const tinfer_context *context, const tinfer_error *error,
                                      char *buffer, size_t capacity);

/* The typing table's condition behind the error, as a static string; null where there is none. */
TINFER_API const char *tinfer_error_condition(const tinfer_error *error);

/* Fills `error` from a printf format, cutting a long message short, and returns `status`. This is
 * for callbacks. A null `error` is ignored. The exception is NotImplementedError for
 * TINFER_NO_KERNEL and otherwise RuntimeError; set another afterwards. */
TINFER_API tinfer_status tinfer_error_set(tinfer_error *error, tinfer_status status,
                                          const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Static strings: "no kernel"; "0.1.0"; the PyTorch release of the default table. */
TINFER_API const char *tinfer_status_name(tinfer_status status);
TINFER_API const char *tinfer_version(void);
TINFER_API const char *tinfer_torch_version(void);

#endif
