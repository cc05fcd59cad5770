// CUDA's driver and NVIDIA's sharing of its memory with OpenCL, played by files in host memory.
//
// It is built with pretending_opencl.c. CUDA lists two devices, of which OpenCL's is the second.
// Copies wait until their stream is synchronised, and calls fail without a current context.

#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, GRANULARITY = 2 << 20, USE_HOST_MEMORY = 8 };
#define IN_CONTEXT if (!depth) return INVALID_CONTEXT

typedef struct { size_t x, y; int type; void *host; char *address; void *array; size_t pitch; } Rows;
typedef struct { Rows from, to; size_t width, height; } Copy;
typedef struct { void *address; size_t bytes; int file; } Range;

// The work that a library has queued, if any.
void (*on_synchronize)(void);
static _Thread_local int depth, queued;
static _Thread_local Copy copies[256];

int cuInit(unsigned flags) { return 0; }
int cuGetErrorName(int code, const char **name) { return *name = "CUDA_ERROR_PRETENDED", 0; }
int cuDeviceGetCount(int *count) { return *count = 2, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetUuid_v2(char *uuid, int device) { return memset(uuid, device, 16), 0; }
int cuDeviceGetAttribute(int *value, int what, int device) { return *value = what == 103, 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &on_synchronize, 0; }
int cuCtxPushCurrent_v2(void *context) { return depth++, 0; }
int cuCtxPopCurrent_v2(void **context) { return depth--, 0; }
int cuStreamCreate(void **stream, unsigned flags) { IN_CONTEXT; return *stream = &on_synchronize, 0; }
int cuPointerGetAttribute(int *device, int what, size_t address) { return *device = 1, address < 4096; }
int cuMemGetAllocationGranularity(size_t *bytes) { return *bytes = GRANULARITY, 0; }
int cuMemAlloc_v2(void **address, size_t bytes) { IN_CONTEXT; return !(*address = malloc(bytes)); }
int cuMemFree_v2(void *address) { IN_CONTEXT; return free(address), 0; }
int cuMemRelease(int64_t file) { return close(file); }
int cuMemExportToShareableHandle(int *copy, int64_t file) { return *copy = dup(file), 0; }
int cuMemAddressFree(void *address, size_t bytes) { return munmap(address, bytes); }
int cuMemUnmap(void *address, size_t bytes) { return mprotect(address, bytes, PROT_NONE); }
int cuMemSetAccess(void *address, size_t bytes) { return mprotect(address, bytes, PROT_READ | PROT_WRITE); }

int cuCtxSynchronize(void) {
    IN_CONTEXT;
    void (*run)(void) = on_synchronize;
    on_synchronize = NULL;
    if (run) run();
    return 0;
}

int cuMemCreate(int64_t *file, size_t bytes) {
    return bytes % GRANULARITY ? INVALID_VALUE : ftruncate(*file = memfd_create("cuda", 0), bytes);
}

int cuMemAddressReserve(void **address, size_t bytes) {
    return (*address = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) == MAP_FAILED;
}

int cuMemMap(void *address, size_t bytes, size_t offset, int64_t file) {
    return mmap(address, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, file, offset) == MAP_FAILED;
}

int cuMemcpy2DAsync_v2(const Copy *copy, void *stream) {
    IN_CONTEXT;
    if (copy->from.pitch < copy->width || queued == 256) return INVALID_VALUE;
    return copies[queued++] = *copy, 0;
}

int cuMemcpyDtoDAsync_v2(char *to, char *from, size_t bytes, void *stream) {
    return cuMemcpy2DAsync_v2(&(Copy){{.address = from, .pitch = bytes}, {.address = to}, bytes, 1}, stream);
}

int cuStreamSynchronize(void *stream) {
    for (Copy *it = copies; queued; queued--, it++) {
        for (size_t row = 0; row < it->height; row++)
            memcpy(it->to.address + row * it->to.pitch, it->from.address + row * it->from.pitch, it->width);
    }
    return 0;
}

void *clCreateBuffer(void *, uint64_t, size_t, void *, int *);
int clSetMemObjectDestructorCallback(void *, void (*)(void *, Range *), void *);

static void unmap(void *buffer, Range *range) { munmap(range->address, range->bytes), close(range->file), free(range); }

// PoCL works in the host's memory itself when it is given some.
void *clCreateBufferWithProperties(void *context, const uint64_t *list, uint64_t flags, size_t bytes, void *host,
                                   int *status) {
    Range *range = malloc(sizeof *range);
    *range = (Range){mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, list[1], 0), bytes, list[1]};
    void *buffer = clCreateBuffer(context, flags | USE_HOST_MEMORY, bytes, range->address, status);
    clSetMemObjectDestructorCallback(buffer, unmap, range);
    return buffer;
}
