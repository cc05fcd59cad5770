// Addressing for generated pointwise kernels, and the kernel that writes into a view.
//
// A work-item handles runs of four results, so that each dense operand moves as one vector: every
// byte is read or written once. A view is read through its strides.

#define AXES 5

typedef struct { long at[AXES]; } Position;
typedef struct { long strides[AXES], start; } Walk;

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

#define FOR_EACH_QUAD(quad, size)                                                     \
    UNROLL for (int turn = 0; turn < QUADS; turn++)                                   \
        for (ulong quad = ((ulong)GROUP_ID * QUADS + turn) * GROUP + LOCAL_ID, once = 1; \
             once && quad * 4 < (size); once = 0)

#define QUAD_POSITIONS(quad, shape)                       \
    const Position p0 = position_of((quad) * 4, shape);   \
    const Position p1 = next_position(p0, shape);         \
    const Position p2 = next_position(p1, shape);         \
    const Position p3 = next_position(p2, shape);

#define GATHER_QUAD(type, source, walk)                                       \
    (type##4)(source[offset_of(p0, walk)], source[offset_of(p1, walk)],       \
              source[offset_of(p2, walk)], source[offset_of(p3, walk)])

#ifdef T
KERNEL place(INPUT(T) elements, OUTPUT(T) target, ulong size, Position shape, Walk walk) {
    if (ITEM_ID < size) target[offset_of(position_of(ITEM_ID, shape), walk)] = elements[ITEM_ID];
}
#endif
