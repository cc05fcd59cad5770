// An OpenCL library that passes calls on to the system's, makes a chosen one fail, and counts the
// objects that are alive. Every parameter is an integer or a pointer, so one signature serves all.

#include <dlfcn.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

typedef intptr_t Word;
#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k
#define NONE (-1)

// The call that brings `countdown` to 0 fails with `status`, and adds its name to `failed`.
// With `new_places`, it is every call from a place where none has failed yet.
atomic_long countdown, status, new_places, objects, events;
char failed[1 << 16];

static int is_due(void) {
    static uintptr_t places[4096];
    static int known;
    if (!new_places) return atomic_fetch_sub(&countdown, 1) == 1;
    void *stack[16];
    uintptr_t place = 0;
    for (int depth = backtrace(stack, 16); depth--;) place = place * 31 + (uintptr_t)stack[depth];
    for (int at = 0; at < known; at++) {
        if (places[at] == place) return 0;
    }
    places[known++] = place;
    return 1;
}

static void *real(const char *name) { return dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name); }

// `code` and `event` are the places of the parameters through which those are returned.
static Word pass_on(const char *name, int creates, int code, int event, Word *given) {
    if (is_due()) {
        strcat(strcat(failed, name), " ");
        if (code == NONE) return status;
        *(int32_t *)given[code] = status;
        return 0;
    }
    Word *w = given, (*call)(PARAMETERS) = real(name);
    Word result = call(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]);
    if (code == NONE ? (int32_t)result == 0 : result != 0) {
        objects += creates;
        events += event != NONE && given[event];
    }
    return result;
}

#define CALL(name, creates, code, event) \
    Word name(PARAMETERS) { return pass_on(#name, creates, code, event, (Word[]){ARGUMENTS}); }
#define PLAIN(name) CALL(name, 0, NONE, NONE)
#define CREATES(name, code) CALL(name, 1, code, NONE)
#define ENQUEUES(name, event) CALL(name, 0, NONE, event)
// Nothing can be done about a release that fails, so none does.
#define RELEASES(name, count) \
    Word name(Word object) { return (void)count--, ((Word(*)(Word))real(#name))(object); }

PLAIN(clBuildProgram)
PLAIN(clFinish)
PLAIN(clFlush)
PLAIN(clGetDeviceIDs)
PLAIN(clGetDeviceInfo)
PLAIN(clGetEventInfo)
PLAIN(clGetEventProfilingInfo)
PLAIN(clGetKernelArgInfo)
PLAIN(clGetKernelInfo)
PLAIN(clGetKernelWorkGroupInfo)
PLAIN(clGetPlatformIDs)
PLAIN(clGetPlatformInfo)
PLAIN(clGetProgramBuildInfo)
PLAIN(clGetProgramInfo)
PLAIN(clGetSupportedImageFormats)
PLAIN(clSetKernelArg)
PLAIN(clWaitForEvents)
CREATES(clCreateBuffer, 4)
CREATES(clCreateCommandQueue, 3)
CREATES(clCreateContext, 5)
CREATES(clCreateImage, 5)
CREATES(clCreateKernel, 2)
CREATES(clCreateProgramWithBinary, 6)
CREATES(clCreateProgramWithSource, 4)
CREATES(clCreateSampler, 4)
ENQUEUES(clEnqueueCopyBuffer, 8)
ENQUEUES(clEnqueueCopyBufferToImage, 8)
ENQUEUES(clEnqueueCopyImageToBuffer, 8)
ENQUEUES(clEnqueueFillBuffer, 8)
ENQUEUES(clEnqueueMarkerWithWaitList, 3)
ENQUEUES(clEnqueueNDRangeKernel, 8)
ENQUEUES(clEnqueueReadBuffer, 8)
ENQUEUES(clEnqueueWriteBuffer, 8)
ENQUEUES(clEnqueueWriteImage, 10)
CALL(clEnqueueMapBuffer, 0, 9, 8)
RELEASES(clReleaseCommandQueue, objects)
RELEASES(clReleaseContext, objects)
RELEASES(clReleaseEvent, events)
RELEASES(clReleaseKernel, objects)
RELEASES(clReleaseMemObject, objects)
RELEASES(clReleaseProgram, objects)
RELEASES(clReleaseSampler, objects)
