// A float's bits, as the unsigned T, are in order once the negative ones are reversed and put first.
// `Wide` is the type in which they are held.
#define ALL ((Wide)(T)-1)
#define SIGN ((Wide)1 << (T_BITS - 1))
#define KEY_OF(bits, is_float) (is_float ? (bits) ^ ((bits) & SIGN ? ALL : SIGN) : (bits))
#define BITS_OF(key, is_float) (is_float ? (key) ^ ((key) & SIGN ? SIGN : ALL) : (key))
