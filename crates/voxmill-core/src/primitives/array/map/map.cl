// Addressing for generated pointwise kernels.
//
// A work-item handles runs of four results, so that each dense operand moves as one vector: every
// byte is read or written once. With tables or several results it handles single elements. It
// takes TURNS of either, a group's width apart. A view is read through its strides.

#define AXES 5

typedef struct { long at[AXES]; } Position;
typedef struct { long strides[AXES], start; } Walk;

// A constant of so many bytes, by its last word among the arguments.
#define CONSTANT_OF_1(T, at) (T)constants.words[at]
#define CONSTANT_OF_2 CONSTANT_OF_1
#define CONSTANT_OF_4(T, at) as_##T(constants.words[at])
#define CONSTANT_OF_8(T, at) as_##T((uint2)(constants.words[(at) - 1], constants.words[at]))

INLINE Position position_of(ulong index, const Position shape) {
    Position position;
    UNROLL for (int axis = AXES - 1; axis >= 0; axis--) {
        const ulong size = shape.at[axis];
        const ulong rest = index < size ? 0 : index / size;
        position.at[axis] = index - rest * size;
        index = rest;
    }
    return position;
}

// After the last position comes the first, so the lanes past the end stay in bounds.
INLINE Position next_position(Position position, const Position shape) {
    bool carry = true;
    UNROLL for (int axis = AXES - 1; axis >= 0; axis--) {
        position.at[axis] += carry;
        carry = position.at[axis] == shape.at[axis];
        if (carry) position.at[axis] = 0;
    }
    return position;
}

INLINE long offset_of(const Position position, const Walk walk) {
    long offset = walk.start;
    UNROLL for (int axis = 0; axis < AXES; axis++) offset += position.at[axis] * walk.strides[axis];
    return offset;
}

// The same for a kernel of single elements, which knows its USED_AXES and a type INDEX that holds offsets.
#define PLACE_OF(place, position, shape)                                 \
    INDEX place[AXES] = {0, 0, 0, 0, 0};                                 \
    PASTE(u, INDEX) rest = position;                                     \
    _Pragma("unroll") for (int axis = AXES - 1; axis >= AXES - USED_AXES; axis--) { \
        const PASTE(u, INDEX) length = shape.at[axis];                   \
        const PASTE(u, INDEX) outer = axis > AXES - USED_AXES ? rest / length : 0; \
        place[axis] = rest - outer * length, rest = outer;               \
    }
#define ALONG(place, walk, axis) place[axis] * (INDEX)walk.strides[axis]
#define OFFSET_OF(place, walk)                                           \
    ((INDEX)walk.start + ALONG(place, walk, 0) + ALONG(place, walk, 1) + ALONG(place, walk, 2) + \
     ALONG(place, walk, 3) + ALONG(place, walk, 4))

#define EACH_TURN UNROLL for (uint turn = 0; turn < TURNS; turn++)
#define FIRST_ID ((ulong)GROUP_ID * TURNS * GROUP + LOCAL_ID)
#define QUAD_ID (FIRST_ID + turn * GROUP)
#define START_SHARE const ulong first = FIRST_ID;
// Places past the end stand for the last, so that loads need no branch.
#define FIND_PLACE                                                                                    \
    const PASTE(u, INDEX) position = min((PASTE(u, INDEX))first + turn * GROUP, (PASTE(u, INDEX))size - 1); \
    PLACE_OF(here, position, shape)

// Interleaved results are turned in local memory, so that neighbours write neighbouring words.
#define START_STAGED(T, count)                 \
    __local T staged[GROUP * TURNS * (count)]; \
    START_SHARE
#define STORE_STAGED(count)                                                      \
    SYNC;                                                                        \
    UNROLL for (int turn = 0; turn < TURNS * (count); turn++) {                  \
        const ulong at = ((ulong)GROUP_ID * TURNS * (count) + turn) * GROUP + LOCAL_ID; \
        if (at < size * (count)) result0[at] = staged[turn * GROUP + LOCAL_ID];  \
    }

#define QUAD_POSITIONS(quad, shape)                         \
    const Position first = position_of((quad) * 4, shape); \
    const bool is_in_one_row = first.at[AXES - 1] + 4 <= shape.at[AXES - 1];

INLINE long4 offsets_of(Position position, bool is_in_one_row, const Position shape, const Walk walk) {
    long4 offsets = offset_of(position, walk) + (long4)(0, 1, 2, 3) * walk.strides[AXES - 1];
    if (!is_in_one_row)
        for (int lane = 1; lane < 4; lane++) {
            position = next_position(position, shape);
            const long offset = offset_of(position, walk);
            offsets = (long4)(offsets.s0, offsets.s23, offset);
        }
    return offsets;
}

#define GATHER_QUAD(quad_type, source, at) (quad_type)(source[at.s0], source[at.s1], source[at.s2], source[at.s3])
