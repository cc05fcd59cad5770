// Running sums along lines. A team walks its part of a line in steps: each work-item sums a run of
// neighbours, the team scans those sums in local memory, and the items write their runs. A part
// starts from the totals of the parts before it, which an earlier launch made, so an element is
// read once, or twice if its line has several parts.

#define RUN 8
typedef union { VECTOR(T, RUN) vector; T lane[RUN]; } Values;
typedef union { VECTOR(R, RUN) vector; R lane[RUN]; } Sums;

#if T_IS_FLOAT
typedef Pair Total;
// The error goes back into the sum, so that it stays small over any number of steps.
INLINE Total settled(Total total) { return isfinite(total.y) ? plus((Pair)(total.x, 0), total.y) : total; }
#else
typedef ulong Total;
#define plus(total, value) ((total) + (value))
#define plus_pair plus
#define rounded(total) (total)
#define settled(total) (total)
#endif

// A work-item's runs begin at `first`, `first + step` and so on. In a row they are aligned, so the
// first may begin before the line does.
typedef struct { long first, step, count; } Runs;

INLINE Runs runs_of(Duty duty, Teams teams) {
    const long step = RUN << teams.member_bits, lead = teams.inner == 1 ? duty.start % RUN : 0;
    const long longest = teams.length + (teams.inner == 1 && teams.length % RUN ? RUN - 1 : 0);
    const long steps = (longest + step - 1) >> (3 + teams.member_bits);
    const long count = teams.parts == 1 ? steps : (steps + teams.parts - 1) / teams.parts;
    return (Runs){duty.part * count * step + duty.member * RUN - lead, step, count};
}

INLINE bool is_vector(Duty duty, ulong inner, long first) {
    return inner == 1 && first >= 0 && first + RUN <= (long)duty.length;
}

// With zeros outside the line.
INLINE Values load_run(GLOBAL(T) input, Duty duty, ulong inner, long first) {
    Values values;
    if (is_vector(duty, inner, first)) {
        values.vector = *(GLOBAL(VECTOR(T, RUN)))(input + duty.start + first);
    } else {
        UNROLL for (int i = 0; i < RUN; i++)
            values.lane[i] = (ulong)(first + i) < duty.length ? input[duty.start + (first + i) * inner] : 0;
    }
    return values;
}

INLINE Total plus_run(Total total, Values values) {
    UNROLL for (int i = 0; i < RUN; i++) total = plus(total, values.lane[i]);
    return total;
}

// Adds the totals of the whole team to `carry`, and returns it with only those of earlier members.
INLINE Total scan_team(Total total, Total* carry, uint member, Teams teams, __local Total* shared) {
    const uint members = 1 << teams.member_bits;
    uint side = 0;
    shared[LOCAL_ID] = total;
    for (uint reach = 1; reach < members; reach *= 2) {
        SYNC;
        if (member >= reach) total = plus_pair(shared[side + LOCAL_ID - (reach << teams.lane_bits)], total);
        side ^= GROUP;
        shared[side + LOCAL_ID] = total;
    }
    SYNC;
    Total before = *carry;
    if (member > 0) before = plus_pair(before, shared[side + LOCAL_ID - (1 << teams.lane_bits)]);
    *carry = settled(plus_pair(*carry, shared[side + LOCAL_ID + ((members - 1 - member) << teams.lane_bits)]));
    SYNC;
    return before;
}

KERNEL sum_parts(INPUT(T) input, Teams teams, OUTPUT(Total) totals) {
    __local Total shared[2 * GROUP];
    const Duty duty = duty_of(teams);
    const Runs runs = runs_of(duty, teams);
    Total own = 0, total = 0;
    for (long run = 0; run < runs.count; run++)
        own = plus_run(own, load_run(input, duty, teams.inner, runs.first + run * runs.step));
    scan_team(own, &total, duty.member, teams, shared);
    if (duty.member == 0 && duty.length > 0) totals[duty.result] = total;
    SYNC;
}

KERNEL cumulate(INPUT(T) input, Teams teams, INPUT(Total) totals, OUTPUT(R) output) {
    __local Total shared[2 * GROUP];
    const Duty duty = duty_of(teams);
    const Runs runs = runs_of(duty, teams);
    Total earlier = 0, carry = 0;
    for (uint back = duty.member + 1; back <= duty.part && duty.length > 0; back += 1 << teams.member_bits)
        earlier = plus_pair(earlier, totals[duty.result - back * teams.inner]);
    scan_team(earlier, &carry, duty.member, teams, shared);

    for (long run = 0; run < runs.count; run++) {
        const long first = runs.first + run * runs.step;
        const Values values = load_run(input, duty, teams.inner, first);
        Total total = scan_team(plus_run((Total)(0), values), &carry, duty.member, teams, shared);
        Sums sums;
        UNROLL for (int i = 0; i < RUN; i++) {
            total = plus(total, values.lane[i]);
            sums.lane[i] = rounded(total);
        }
        if (is_vector(duty, teams.inner, first)) {
            *(__global VECTOR(R, RUN)*)(output + duty.start + first) = sums.vector;
        } else {
            UNROLL for (int i = 0; i < RUN; i++)
                if ((ulong)(first + i) < duty.length) output[duty.start + (first + i) * teams.inner] = sums.lane[i];
        }
    }
    SYNC;
}
