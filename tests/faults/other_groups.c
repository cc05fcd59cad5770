// Makes a process read its control group and its mounts from the folder PRETEND_PROC.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int open64(const char *path, int flags, int mode) {
    char other[4096];
    const char *name = strrchr(path, '/');
    if (!strncmp(path, "/proc/", 6) && (!strcmp(name, "/cgroup") || !strcmp(name, "/mountinfo"))) {
        snprintf(other, sizeof other, "%s%s", getenv("PRETEND_PROC"), name);
        path = other;
    }
    return ((int (*)(const char *, int, int))dlsym(RTLD_NEXT, "open64"))(path, flags, mode);
}
