/* Memory that is taken piece by piece and given back at once. */
#ifndef TINFER_ONNX_ARENA_H
#define TINFER_ONNX_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty one. */
typedef struct arena {
    struct arena_block *newest;
    char *unused;
    size_t room;
} arena;

/* Null when memory runs out. */
void *arena_allocate(arena *memory, size_t bytes);

/* Makes room for one more item after the `count` of an array that has grown only in this way. */
bool arena_grow(arena *memory, void *array, size_t item_bytes, size_t count);

/* Gives all back, but keeps a block to use again. */
void arena_reset(arena *memory);
void arena_free(arena *memory);

#endif
