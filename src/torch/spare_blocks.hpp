/* Memory for objects that come and go in step, where malloc and free would be a tenth of a call. */
#ifndef TINFER_TORCH_SPARE_BLOCKS_HPP
#define TINFER_TORCH_SPARE_BLOCKS_HPP

#include <c10/macros/Macros.h>

#include <cstddef>
#include <new>
#include <utility>

namespace tinfer
{

/* Each thread that makes such objects keeps a few freed blocks, whichever thread made them. */
template <std::size_t Bytes> class SpareBlocks
{
public:
    C10_ALWAYS_INLINE static void *take()
    {
        Shelf &own = shelf;

        if (C10_UNLIKELY(!own.first))
            return allocate();
        own.room++;
        return std::exchange(own.first, own.first->next);
    }

    C10_ALWAYS_INLINE static void give_back(void *memory) noexcept
    {
        Shelf &own = shelf;

        if (C10_UNLIKELY(!own.room))
            return ::operator delete(memory);
        own.room--;
        own.first = new (memory) Block{own.first};
    }

private:
    static constexpr int most_kept = 64;

    struct Block {
        Block *next;
    };

    /* It has no destructor, so it costs no guard, and lasts for as long as the thread runs code. */
    struct Shelf {
        Block *first;
        int room;
    };

    struct Keeper {
        Keeper() noexcept
        {
            shelf.room = most_kept;
        }

        ~Keeper()
        {
            shelf.room = 0;
            while (shelf.first)
                ::operator delete(std::exchange(shelf.first, shelf.first->next));
        }
    };

    C10_NOINLINE static void *allocate()
    {
        thread_local const Keeper keeper;

        return ::operator new(Bytes);
    }

    static inline constinit thread_local Shelf shelf{};
};

} // namespace tinfer

#endif
