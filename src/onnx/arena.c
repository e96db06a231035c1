#include "onnx/arena.h"

#include <stdlib.h>

enum { FIRST_BLOCK_BYTES = 1 << 12, LARGEST_BLOCK_BYTES = 1 << 16, ALIGNMENT = 8 };

typedef struct arena_block {
    struct arena_block *older;
    size_t capacity;
    char bytes[];
} arena_block;

/* A large piece gets a block to itself, behind the one in use. */
static void *allocate_in_new_block(arena *memory, size_t bytes)
{
    size_t capacity = memory->newest ? LARGEST_BLOCK_BYTES : FIRST_BLOCK_BYTES;
    bool is_large = bytes > capacity / 4;
    arena_block *block = malloc(sizeof *block + (is_large ? bytes : capacity));
    arena_block **place = is_large && memory->newest ? &memory->newest->older : &memory->newest;

    if (!block) {
        memory->ran_out = true;
        return NULL;
    }
    *block = (arena_block){*place, is_large ? bytes : capacity};
    *place = block;
    if (block == memory->newest) {
        memory->unused = block->bytes + bytes;
        memory->room = block->capacity - bytes;
    }
    return block->bytes;
}

void *arena_allocate(arena *memory, size_t bytes)
{
    bytes = bytes ? (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    if (bytes > memory->room)
        return allocate_in_new_block(memory, bytes);
    memory->room -= bytes;
    memory->unused += bytes;
    return memory->unused - bytes;
}

static void free_blocks(arena_block *block)
{
    while (block) {
        arena_block *older = block->older;

        free(block);
        block = older;
    }
}

void arena_reset(arena *memory)
{
    if (!memory->newest)
        return;
    free_blocks(memory->newest->older);
    memory->newest->older = NULL;
    memory->unused = memory->newest->bytes;
    memory->room = memory->newest->capacity;
}

void arena_free(arena *memory)
{
    free_blocks(memory->newest);
    *memory = (arena){0};
}
