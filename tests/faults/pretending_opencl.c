// An OpenCL library that is the system's, but for what these variables make it pretend:
//
//   PRETEND_GPU       the devices are GPUs of one compute unit, from a driver with this name
//   PRETEND_GROUPS    each kernel allows groups of 64 or 128, by its name, or at most this many
//   PRETEND_IDLE      the kernel with this name does nothing
//   PRETEND_CRASH     the compiler crashes on a source that holds this text
//   PRETEND_REFUSAL   it refuses every other source
//   PRETEND_BROKEN    the driver fails when it is asked for devices
//   PRETEND_CUDA      the devices share memory with the second device of pretending_cuda.c
//   PRETEND_SOURCES   nothing, but each source is also written to this folder
//
// The functions that it lacks are found in the loader, with which it is linked.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
enum { PLATFORM_NAME = 0x902, DEVICE_TYPE = 0x1000, COMPUTE_UNITS = 0x1002, VENDOR = 0x102C };
enum { EXTENSIONS = 0x1030, UUID = 0x106A };
enum { BINARY_SIZES = 0x1165, KERNEL_NAME = 0x1190, KERNEL_GROUP = 0x11B0 };
enum { GPU = 4, OUT_OF_HOST_MEMORY = -6, INVALID_VALUE = -30, INVALID_GROUP = -54 };

int clGetKernelInfo(void *, unsigned, size_t, void *, size_t *);
int clEnqueueMarkerWithWaitList(void *, unsigned, const void *, void *);

static uint32_t hash_of(const char *text, size_t length) {
    uint32_t hash = 0;
    while (length--) hash = hash * 31 + *text++;
    return hash;
}

static size_t group_limit(void *kernel) {
    char name[256] = "";
    const char *most = getenv("PRETEND_GROUPS");
    if (!most) return SIZE_MAX;
    clGetKernelInfo(kernel, KERNEL_NAME, sizeof name, name, NULL);
    size_t own = hash_of(name, strlen(name)) % 5 ? 128 : 64;
    return own < (size_t)atoi(most) ? own : (size_t)atoi(most);
}

int clGetPlatformInfo(void *platform, unsigned what, size_t room, void *value, size_t *size) {
    const char *name = getenv("PRETEND_GPU");
    if (what != PLATFORM_NAME || !name) return REAL(clGetPlatformInfo)(platform, what, room, value, size);
    if (value) strcpy(value, name);
    if (size) *size = strlen(name) + 1;
    return 0;
}

int clGetDeviceIDs(void *platform, uint64_t type, unsigned room, void *ids, unsigned *count) {
    if (getenv("PRETEND_BROKEN")) return OUT_OF_HOST_MEMORY;
    return REAL(clGetDeviceIDs)(platform, type, room, ids, count);
}

int clGetDeviceInfo(void *device, unsigned what, size_t room, void *value, size_t *size) {
    static const char sharing[] = "cl_khr_fp64 cl_khr_external_memory_opaque_fd";
    if (what == UUID && getenv("PRETEND_CUDA")) return memset(value, 1, room), 0;
    if (what == EXTENSIONS && getenv("PRETEND_CUDA")) {
        if (value) strcpy(value, sharing);
        if (size) *size = sizeof sharing;
        return 0;
    }
    int status = REAL(clGetDeviceInfo)(device, what, room, value, size);
    if (!value || !getenv("PRETEND_GPU")) return status;
    if (what == DEVICE_TYPE) *(uint64_t *)value = GPU;
    if (what == COMPUTE_UNITS) *(uint32_t *)value = 1;
    if (what == VENDOR) *(char *)value = '_';
    return status;
}

// PoCL would compile every kernel for a binary, and not only those that run.
int clGetProgramInfo(void *program, unsigned what, size_t room, void *value, size_t *size) {
    if (what == BINARY_SIZES) return INVALID_VALUE;
    return REAL(clGetProgramInfo)(program, what, room, value, size);
}

int clGetKernelWorkGroupInfo(void *kernel, void *device, unsigned what, size_t room, void *value, size_t *size) {
    int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, what, room, value, size);
    if (value && what == KERNEL_GROUP && getenv("PRETEND_GROUPS")) *(size_t *)value = group_limit(kernel);
    return status;
}

void *clCreateProgramWithSource(void *context, unsigned count, const char **texts, const size_t *lengths, int *status) {
    const char *fatal = getenv("PRETEND_CRASH"), *folder = getenv("PRETEND_SOURCES");
    if (fatal && memmem(texts[0], lengths[0], fatal, strlen(fatal))) abort();
    if (getenv("PRETEND_REFUSAL")) return *status = INVALID_VALUE, NULL;
    if (folder) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%08x.cl", folder, hash_of(texts[0], lengths[0]));
        FILE *file = fopen(path, "w");
        fwrite(texts[0], 1, lengths[0], file);
        fclose(file);
    }
    return REAL(clCreateProgramWithSource)(context, count, texts, lengths, status);
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned axes, const size_t *offset, const size_t *size,
                           const size_t *group, unsigned waits, const void *list, void *event) {
    char name[256] = "";
    const char *idle = getenv("PRETEND_IDLE");
    clGetKernelInfo(kernel, KERNEL_NAME, sizeof name, name, NULL);
    if (idle && !strcmp(name, idle)) return clEnqueueMarkerWithWaitList(queue, waits, list, event);
    if (group && group[0] > group_limit(kernel)) return INVALID_GROUP;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, size, group, waits, list, event);
}
