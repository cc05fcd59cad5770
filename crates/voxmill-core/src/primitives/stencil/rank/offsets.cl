// Declares the offsets of `count` places along an axis, and which of them stand for the constant.
// Those still get an offset that can be read, so that no load waits for a test.
#define FIND_OFFSETS(name, count, from, border, stride)                                      \
    long name[count];                                                                        \
    int name##_out[count];                                                                   \
    UNROLL for (int i = 0; i < (count); i++) name##_out[i] = takes_constant((from) + i, border); \
    if ((from) >= 0 && (from) + (count) <= border.length) {                                  \
        UNROLL for (int i = 0; i < (count); i++) name[i] = (from) * (stride) + i * (stride); \
    } else {                                                                                 \
        UNROLL for (int i = 0; i < (count); i++)                                             \
            name[i] = max(index_or_constant((from) + i, border), 0L) * (stride);             \
    }


// A function, so that the value is loaded whatever the test says.
#define DEFINE_UNLESS(Type) \
    INLINE Type unless(Type value, int is_out, Type outside) { return IS_CONSTANT && is_out ? outside : value; }
