// Unrolled loops and batched loads keep a GPU busy. A CPU driver would only take seconds longer to
// compile them.
#if defined(__x86_64__) || defined(__aarch64__)
#undef UNROLL
#define UNROLL _Pragma("nounroll")
#define BATCH_OF(loads) 1
#else
#define BATCH_OF(loads) (loads)
#endif

