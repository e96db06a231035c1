#include "onnx/arena.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK_BYTES = 1000, LARGEST_BLOCK_BYTES = 1 << 16, ALIGNMENT = 8 };

typedef struct arena_block {
    struct arena_block *older;
    size_t capacity;
    char bytes[];
} arena_block;

/* A large piece gets a block to itself, behind the one in use. */
static void *allocate_in_new_block(arena *memory, size_t bytes)
{
    size_t grown = memory->newest ? 4 * memory->newest->capacity : FIRST_BLOCK_BYTES;
    size_t capacity = grown < LARGEST_BLOCK_BYTES ? grown : LARGEST_BLOCK_BYTES;
    bool is_large = bytes > capacity / 2;
    arena_block *block = malloc(sizeof *block + (is_large ? bytes : capacity));
    arena_block **place = is_large && memory->newest ? &memory->newest->older : &memory->newest;

    if (!block)
        return NULL;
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

/* The capacity is the next power of two. */
bool arena_grow(arena *memory, void *array, size_t item_bytes, size_t count)
{
    void *old, *items;

    if (count == 1 || count & (count - 1))
        return true;
    items = arena_allocate(memory, (count ? 2 * count : 2) * item_bytes);
    if (!items)
        return false;
    memcpy(&old, array, sizeof old);
    if (count)
        memcpy(items, old, count * item_bytes);
    memcpy(array, &items, sizeof items);
    return true;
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
