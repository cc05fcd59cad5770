// Following a field's arrows to the objects' centres; see mod.rs and network/field.rs.
//
// All is in whole numbers, so the native code gives the same bits. The background costs one read
// and one write, and an object's voxel a few more reads, mostly from the cache.

#define UNIT 16
#define LOGIT 0
#define ARROWS 1

typedef struct { long extent[3]; int reach[4]; } Flow;

INLINE int part(ulong voxel, int byte) { return (int)(uchar)((voxel + 0x8080808080808080ul) >> (8 * byte)) - 128; }
INLINE bool is_object(ulong voxel) { return (char)voxel > 0; }

// A voxel's position, if the item has one and it lies in an object.
INLINE bool locate(GLOBAL(ulong) field, const Flow* flow, long* position) {
    if (!is_object(field[ITEM_ID])) return false;
    const ulong row = ITEM_ID / flow->extent[2];
    position[0] = row / flow->extent[1];
    position[1] = row - position[0] * flow->extent[1];
    position[2] = ITEM_ID - row * flow->extent[2];
    return true;
}

INLINE long stride_of(const Flow* flow, int axis) {
    return (axis < 2 ? flow->extent[2] : 1) * (axis < 1 ? flow->extent[1] : 1);
}

// The arrow along one axis, or 0 if it has stopped, leaves the object or meets its neighbour's.
INLINE int open_arrow(GLOBAL(ulong) field, const Flow* flow, long at, long position, int axis) {
    const int arrow = part(field[at], ARROWS + axis), way = arrow > 0 ? 1 : -1;
    if (!arrow || (ulong)(position + way) >= flow->extent[axis]) return 0;
    const ulong next = field[at + way * stride_of(flow, axis)];
    return is_object(next) && part(next, ARROWS + axis) * way >= 0 ? arrow : 0;
}

KERNEL mark_sinks(INPUT(ulong) field, Flow flow, OUTPUT(uint) sinks) {
    if (ITEM_ID >= flow.extent[0] * flow.extent[1] * flow.extent[2]) return;
    long position[3];
    bool is_sink = locate(field, &flow, position);
    UNROLL for (int axis = 0; axis < 3; axis++) is_sink = is_sink && !open_arrow(field, &flow, ITEM_ID, position[axis], axis);
    sinks[ITEM_ID] = is_sink;
}

INLINE uint label_reached(GLOBAL(ulong) field, GLOBAL(uint) centres, const Flow* flow, uint2 counts) {
    long start[3], at = ITEM_ID;
    int way[3] = {0, 0, 0};
    if (!locate(field, flow, start)) return 0;
    _Pragma("nounroll") for (uint step = 0; step < counts.y; step++) {
        if (centres[at]) return centres[at];
        int leap[3];
        long target = at;
        UNROLL for (int axis = 0; axis < 3; axis++) {
            const int arrow = part(field[at], ARROWS + axis), wanted = (arrow + (arrow > 0 ? UNIT : -UNIT) / 2) / UNIT;
            const long low = max(-start[axis], (long)-flow->reach[axis]);
            const long high = min(flow->extent[axis] - 1 - start[axis], (long)flow->reach[axis]);
            leap[axis] = clamp((long)(way[axis] + wanted), low, high) - way[axis];
            target += leap[axis] * stride_of(flow, axis);
        }
        if (step >= counts.x || target == at || !is_object(field[target])) {
            int strongest = 0, chosen = 0;
            UNROLL for (int axis = 0; axis < 3; axis++) {
                const int arrow = open_arrow(field, flow, at, start[axis] + way[axis], axis);
                if (abs(arrow) > abs(strongest)) strongest = arrow, chosen = axis;
            }
            UNROLL for (int axis = 0; axis < 3; axis++) leap[axis] = axis == chosen ? (strongest > 0) - (strongest < 0) : 0;
        }
        UNROLL for (int axis = 0; axis < 3; axis++) {
            way[axis] += leap[axis];
            at += leap[axis] * stride_of(flow, axis);
            if (abs(way[axis]) > flow->reach[axis]) return 0;
        }
    }
    return 0;
}

KERNEL follow_arrows(INPUT(ulong) field, INPUT(uint) centres, Flow flow, uint2 counts, OUTPUT(uint) labels) {
    if (ITEM_ID < flow.extent[0] * flow.extent[1] * flow.extent[2]) labels[ITEM_ID] = label_reached(field, centres, &flow, counts);
}

// The voxels' height and width, and the pixels' extent.
typedef struct { ulong rows, columns, depth, height, width; } Sides;

// The table has `Between` of mod.rs for each pixel along z, then y, then x.
KERNEL enlarge_labels(INPUT(ulong) field, INPUT(uint) labels, INPUT(uint4) table, Sides sides, OUTPUT(uint) fine) {
    const ulong row = ITEM_ID / sides.width, plane = row / sides.height;
    if (plane >= sides.depth) return;
    const uint4 z = table[plane], y = table[sides.depth + row - plane * sides.height];
    const uint4 x = table[sides.depth + sides.height + ITEM_ID - row * sides.width];
#define VOXEL(c, b, a) ((((c) ? z.y : z.x) * sides.rows + ((b) ? y.y : y.x)) * sides.columns + ((a) ? x.y : x.x))
#define SHARE(axis, side) ((side) ? (int)axis.z : 256 - (int)axis.z)
    if (z.w && y.w && x.w) {
        fine[ITEM_ID] = labels[VOXEL(z.w - 1, y.w - 1, x.w - 1)];
        return;
    }
    uint found[8], best = 0, any = 0;
    int shares[8], logit = 0, most = 0;
    UNROLL for (int corner = 0; corner < 8; corner++) any |= found[corner] = labels[VOXEL(corner & 4, corner & 2, corner & 1)];
    if (any) {
        UNROLL for (int corner = 0; corner < 8; corner++) {
            shares[corner] = SHARE(z, corner & 4) * SHARE(y, corner & 2) * SHARE(x, corner & 1);
            const int own = part(field[VOXEL(corner & 4, corner & 2, corner & 1)], LOGIT);
            logit += shares[corner] * (found[corner] ? own : -(int)abs(own));
        }
        UNROLL for (int corner = 0; corner < 8; corner++) {
            int total = 0;
            UNROLL for (int other = 0; other < 8; other++) total += found[other] == found[corner] ? shares[other] : 0;
            if (found[corner] && total > most) most = total, best = found[corner];
        }
    }
    fine[ITEM_ID] = logit > 0 ? best : 0;
}
