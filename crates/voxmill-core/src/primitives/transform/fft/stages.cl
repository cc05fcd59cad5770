// The stages of a transform, in place in local memory. Their tables come from tile.rs.

enum { PLAIN, THEN_TWIDDLED, TWIDDLED_FIRST, FILTERED, FILTERED_BY_RADER };
typedef struct { uint radix, count, stride, butterflies, role, span, roots; } Stage;

// What a group's stages work on. The filter is that of the work-item's own line.
typedef struct {
    __local T2* tile;
    uint lane_bits, pitch;
    GLOBAL(uint) table;
    GLOBAL(T2) twiddles;
    GLOBAL(T2) filter;
    long filter_step;
} Work;

#define TWIDDLE_RUN 16
#define AT_BYTE(place) (*(__local T2*)((__local char*)work->tile + (place)))

// In Rader's algorithm, a prime's point 0 lies before the others. It takes their sum, and is added to all.
INLINE T2 exchange_lone(__local T2* first, T2 sum) {
    const T2 lone = first[-1];
    first[-1] = lone + sum;
    return lone;
}

// A filter's stage is the last one there and the first one back, so it takes two turns in registers.
#define STAGE(radix)                                                                                 \
    case radix:                                                                                      \
        for (uint at = LOCAL_ID >> work->lane_bits; at < stage.count; at += GROUP >> work->lane_bits) { \
            const uint butterfly = work->table[stage.butterflies + at], entry = butterfly >> 16;     \
            uint place = (line + (butterfly & 0xffff)) * sizeof(T2);                                 \
            T2 v[radix];                                                                             \
            EACH(k, radix) {                                                                         \
                v[k] = AT_BYTE(place);                                                               \
                place += stage.stride * sizeof(T2);                                                  \
                FORGET(place);                                                                       \
            }                                                                                        \
            _Pragma("nounroll") for (uint role = stage.role;; role = PLAIN) {                        \
                FORGET(role);                                                                        \
                if (role != TWIDDLED_FIRST) dft_##radix(v);                                          \
                if (role >= FILTERED) {                                                              \
                    T2 lone = 0;                                                                     \
                    if (role == FILTERED_BY_RADER && entry == 0)                                     \
                        lone = exchange_lone(work->tile + line + butterfly, v[0]);                   \
                    GLOBAL(T2) factor = work->filter + entry * work->filter_step;                    \
                    EACH(k, radix) v[k] = times(v[k], *factor), factor += stage.span * work->filter_step; \
                    v[0] += lone;                                                                    \
                } else if (role != PLAIN) {                                                          \
                    GLOBAL(T2) own = work->twiddles + entry;                                         \
                    EACH(k, radix) if (k) v[k] = times(v[k], own[(k - 1) * TWIDDLE_RUN]);            \
                }                                                                                    \
                if (role <= THEN_TWIDDLED) break;                                                    \
            }                                                                                        \
            EACH(k, radix) {                                                                         \
                place -= stage.stride * sizeof(T2);                                                  \
                FORGET(place);                                                                       \
                AT_BYTE(place) = v[radix - 1 - k];                                                   \
            }                                                                                        \
        }                                                                                            \
        break;

INLINE void run_stage(const Stage stage, const Work* work) {
    const uint line = (LOCAL_ID & ((1 << work->lane_bits) - 1)) * work->pitch;
    switch (stage.radix) { EACH_RADIX(STAGE) }
}

// A prime radix beyond the registers, by plain sums: opposite points share their cosines and sines,
// and a work-item sums for PRIME_RUN opposite frequencies. All those of a butterfly read before any writes.
INLINE void run_prime_stage(const Stage stage, const Work* work) {
    const uint pairs = stage.radix / 2, runs = (pairs + PRIME_RUN - 1) / PRIME_RUN;
    const uint total = stage.radix > MAX_RADIX ? stage.count << work->lane_bits : 0;
    for (uint start = 0; start < total; start += GROUP / runs) {
        const uint together = min(GROUP / runs, total - start), run = LOCAL_ID / together;
        const uint number = start + LOCAL_ID - run * together, lane = number & ((1 << work->lane_bits) - 1);
        const uint butterfly = work->table[stage.butterflies + (number >> work->lane_bits)];
        __local T2* points = work->tile + lane * work->pitch + (butterfly & 0xffff);
        T2 even[PRIME_RUN], odd[PRIME_RUN], all = 0;
        if (run < runs) {
            GLOBAL(T4) roots = (GLOBAL(T4))(work->twiddles + stage.roots + run * pairs * PRIME_RUN);
            all = *points;
            EACH(k, PRIME_RUN) even[k] = all, odd[k] = 0;
            uint up = stage.stride, down = (stage.radix - 1) * stage.stride;
            _Pragma("nounroll") for (; up < down; up += stage.stride, down -= stage.stride) {
                const T2 low = points[up], high = points[down], sum = low + high, difference = low - high;
                all += sum;
                EACH(k, PRIME_RUN / 2) {
                    const T4 two = roots[k];
                    even[2 * k] += sum * two.x, odd[2 * k] += difference * two.y;
                    even[2 * k + 1] += sum * two.z, odd[2 * k + 1] += difference * two.w;
                }
                roots += PRIME_RUN / 2;
            }
        }
        SYNC;
        if (run == 0) *points = all;
        GLOBAL(T2) own = work->twiddles + (butterfly >> 16);
        EACH(k, PRIME_RUN) {
            const uint up = run * PRIME_RUN + k + 1, down = stage.radix - up;
            if (up < down && run < runs) {
                T2 low = even[k] - turned(odd[k]), high = even[k] + turned(odd[k]);
                if (stage.role == THEN_TWIDDLED) {
                    low = times(low, own[(up - 1) * TWIDDLE_RUN]);
                    high = times(high, own[(down - 1) * TWIDDLE_RUN]);
                }
                points[up * stage.stride] = low, points[down * stage.stride] = high;
            }
        }
    }
}
