// An OpenCL library with the functions of version 1.2 alone, as Apple's framework has.
// It opens the real loader privately, so that no newer function can be found through it.
#include <dlfcn.h>

static void *loader;

__attribute__((constructor)) static void open_loader(void) {
    loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
}

#define PASS(name)                                                  \
    static void *find_##name(void) { return dlsym(loader, "cl" #name); } \
    void cl##name(void) __attribute__((ifunc("find_" #name)));

PASS(GetPlatformIDs) PASS(GetPlatformInfo) PASS(GetDeviceIDs) PASS(GetDeviceInfo)
PASS(CreateSubDevices) PASS(RetainDevice) PASS(ReleaseDevice)
PASS(CreateContext) PASS(CreateContextFromType) PASS(RetainContext) PASS(ReleaseContext)
PASS(GetContextInfo) PASS(CreateCommandQueue) PASS(RetainCommandQueue) PASS(ReleaseCommandQueue)
PASS(GetCommandQueueInfo) PASS(Flush) PASS(Finish)

PASS(CreateBuffer) PASS(CreateSubBuffer) PASS(CreateImage) PASS(RetainMemObject)
PASS(ReleaseMemObject) PASS(GetSupportedImageFormats) PASS(GetMemObjectInfo) PASS(GetImageInfo)
PASS(SetMemObjectDestructorCallback)
PASS(CreateSampler) PASS(RetainSampler) PASS(ReleaseSampler) PASS(GetSamplerInfo)

PASS(CreateProgramWithSource) PASS(CreateProgramWithBinary) PASS(RetainProgram) PASS(ReleaseProgram)
PASS(BuildProgram) PASS(CompileProgram) PASS(LinkProgram) PASS(GetProgramInfo)
PASS(GetProgramBuildInfo) PASS(CreateKernel) PASS(CreateKernelsInProgram) PASS(RetainKernel)
PASS(ReleaseKernel) PASS(SetKernelArg) PASS(GetKernelInfo) PASS(GetKernelArgInfo)
PASS(GetKernelWorkGroupInfo)

PASS(WaitForEvents) PASS(GetEventInfo) PASS(CreateUserEvent) PASS(RetainEvent) PASS(ReleaseEvent)
PASS(SetUserEventStatus) PASS(SetEventCallback) PASS(GetEventProfilingInfo)

PASS(EnqueueReadBuffer) PASS(EnqueueReadBufferRect) PASS(EnqueueWriteBuffer)
PASS(EnqueueWriteBufferRect) PASS(EnqueueFillBuffer) PASS(EnqueueCopyBuffer)
PASS(EnqueueCopyBufferRect) PASS(EnqueueReadImage) PASS(EnqueueWriteImage) PASS(EnqueueFillImage)
PASS(EnqueueCopyImage) PASS(EnqueueCopyImageToBuffer) PASS(EnqueueCopyBufferToImage)
PASS(EnqueueMapBuffer) PASS(EnqueueMapImage) PASS(EnqueueUnmapMemObject)
PASS(EnqueueMigrateMemObjects) PASS(EnqueueNDRangeKernel) PASS(EnqueueMarkerWithWaitList)
PASS(EnqueueBarrierWithWaitList) PASS(GetExtensionFunctionAddressForPlatform)
