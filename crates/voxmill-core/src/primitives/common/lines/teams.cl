// What a work-item does of an array of shape (outer, length, inner); see teams.rs.

typedef struct {
    ulong outer, length, inner, parts;
    uint lane_bits, member_bits;
} Teams;

typedef struct {
    // Where the line starts, and where its part's result goes in (outer, parts, inner).
    ulong start, result;
    uint part, member;
    // The line's length, or 0 for a work-item with no line.
    ulong length;
} Duty;

INLINE Duty duty_of(const Teams teams) {
    const ulong team = ITEM_ID >> (teams.lane_bits + teams.member_bits);
    const ulong tiles = ((teams.inner - 1) >> teams.lane_bits) + 1;
    const ulong strip = tiles == 1 ? team : team / tiles;
    const ulong block = teams.parts == 1 ? strip : strip / teams.parts;
    const uint lane = LOCAL_ID & ((1 << teams.lane_bits) - 1);
    const ulong column = ((team - strip * tiles) << teams.lane_bits) + lane;
    Duty duty;
    duty.start = block * teams.length * teams.inner + column;
    duty.result = strip * teams.inner + column;
    duty.part = strip - block * teams.parts;
    duty.member = (LOCAL_ID >> teams.lane_bits) & ((1 << teams.member_bits) - 1);
    duty.length = block < teams.outer && column < teams.inner ? teams.length : 0;
    return duty;
}

