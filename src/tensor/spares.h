/* The blocks of a trace's freed calls and storages, kept for its next ones. A training step frees
 * thousands at a time, which is far more than the C library's own quick lists hold. */
#ifndef TINFER_TENSOR_SPARES_H
#define TINFER_TENSOR_SPARES_H

#include <stdint.h>
#include <stdlib.h>

/* A size counts steps. The last stands for any larger block, and those are not kept. */
enum { BLOCK_STEP = 16, BLOCK_SIZES = 64, MOST_SPARE_BYTES = 4 << 20, CACHE_LINE = 64 };
typedef uint8_t block_size;

typedef struct spare_block {
    struct spare_block *next;
} spare_block;

typedef struct spare_blocks {
    size_t room; /* for more bytes */
    spare_block *first[BLOCK_SIZES];
} spare_blocks;

/* AddressSanitizer cannot watch a block that is kept. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define NO_SPARE_BLOCKS ((spare_blocks){0})
#else
#define NO_SPARE_BLOCKS ((spare_blocks){.room = MOST_SPARE_BYTES})
#endif

/* glibc adds 8 bytes to a block before it rounds up, so these sizes waste none. */
static inline size_t bytes_in(block_size size)
{
    return (size_t)size * BLOCK_STEP + 8;
}

static inline block_size block_size_for(size_t bytes)
{
    size_t size = (bytes + 7) / BLOCK_STEP;

    return size < BLOCK_SIZES ? (block_size)size : BLOCK_SIZES - 1;
}

/* Null when memory runs out. */
static inline void *take_block(spare_blocks *spares, size_t bytes)
{
    block_size size = block_size_for(bytes);
    spare_block *block = spares->first[size];

    if (!block)
        return malloc(size < BLOCK_SIZES - 1 ? bytes_in(size) : bytes);
    spares->first[size] = block->next;
    spares->room += bytes_in(size);
    /* The next lock waits for all stores, so the lines of the next such block had best be near. */
    for (size_t line = 0; block->next && line < bytes + CACHE_LINE - 1; line += CACHE_LINE)
        __builtin_prefetch((char *)block->next + line, 1);
    return block;
}

static inline void keep_block(spare_blocks *spares, void *block, block_size size)
{
    if (size == BLOCK_SIZES - 1 || spares->room < bytes_in(size)) {
        free(block);
        return;
    }
    ((spare_block *)block)->next = spares->first[size];
    spares->first[size] = block;
    spares->room -= bytes_in(size);
}

static inline void free_spares(spare_blocks *spares)
{
    for (size_t size = 0; size < BLOCK_SIZES; size++) {
        for (spare_block *block = spares->first[size], *next; block; block = next) {
            next = block->next;
            free(block);
        }
    }
}

#endif
