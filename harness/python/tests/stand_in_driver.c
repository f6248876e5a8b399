/* Stands in for libcuda.so.1 and for HIP's runtime, on the host's memory. Like them, it fails a
 * thread that has no context. It can also say whether an address or a stream is one of its own. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define ALSO(name, of) __typeof__(of) name __attribute__((alias(#of)))

enum { kNoDevice = 100, kNoContext = 201, kBadHandle = 400 };
static const size_t kArenaBytes = (size_t)1 << 32, kPage = 4096;
static const uint64_t kStreamMark = 0x57ea3;

static char* arena;
static _Atomic size_t used;
static _Thread_local void* current;

int stand_in_owns(const char* address) { return address >= arena && address < arena + used; }
int stand_in_is_stream(const uint64_t* stream) { return stream && *stream == kStreamMark; }

static int in_context(void) { return current == &arena ? 0 : kNoContext; }
static int on_stream(void* stream) {
  return stand_in_is_stream(stream) ? in_context() : kBadHandle;
}

int cuInit(unsigned flags) {
  arena = mmap(NULL, kArenaBytes, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return flags != 0 || getenv("STAND_IN_HAS_NO_DEVICE") ? kNoDevice : 0;
}

int cuDeviceGet(int* device, int ordinal) { return *device = ordinal; }

int cuDeviceGetName(char* name, int length, int device) {
  snprintf(name, length, "Stand-in %d", device);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  *value = attribute == 75 ? 8 : attribute == 76 ? 6 : 1 << 20;
  return device;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  *context = &arena;
  return device;
}

int cuCtxSetCurrent(void* context) {
  current = context;
  return 0;
}

int cuMemAlloc_v2(void** memory, size_t bytes) {
  const size_t whole = (bytes + kPage) / kPage * kPage;
  const size_t end = atomic_fetch_add(&used, whole) + whole;
  *memory = arena + end - whole;
  return end > kArenaBytes ? 2 : in_context();
}

int cuMemFree_v2(void* memory) { return stand_in_owns(memory) ? in_context() : kBadHandle; }

int cuStreamCreate(void** stream, unsigned flags) {
  *stream = memcpy(malloc(sizeof kStreamMark), &kStreamMark, sizeof kStreamMark);
  return flags == 1 ? in_context() : kBadHandle;
}

int cuStreamDestroy_v2(void* handle) {
  free(handle);
  return in_context();
}

int cuStreamSynchronize(void* stream) { return on_stream(stream); }

int cuMemcpyAsync(void* to, const void* from, size_t bytes, void* stream) {
  memcpy(to, from, bytes);
  return on_stream(stream);
}

int hipMemcpyAsync(void* to, const void* from, size_t bytes, int kind, void* stream) {
  return kind == 4 ? cuMemcpyAsync(to, from, bytes, stream) : kBadHandle;
}

int cuEventCreate(void** event, unsigned flags) {
  *event = malloc(sizeof(struct timespec));
  return flags == 0 ? in_context() : kBadHandle;
}

int cuEventRecord(void* event, void* stream) {
  clock_gettime(CLOCK_MONOTONIC, event);
  return on_stream(stream);
}

int cuEventElapsedTime(float* milliseconds, const struct timespec* a, const struct timespec* b) {
  *milliseconds = (float)(b->tv_sec - a->tv_sec) * 1e3F + (float)(b->tv_nsec - a->tv_nsec) * 1e-6F;
  return in_context();
}

const char* hipGetErrorString(int code) { return code == kNoDevice ? "no device" : "misuse"; }

int cuGetErrorString(int code, const char** text) {
  *text = hipGetErrorString(code);
  return 0;
}

ALSO(cuEventDestroy_v2, cuStreamDestroy_v2);
ALSO(hipInit, cuInit);
ALSO(hipDeviceGet, cuDeviceGet);
ALSO(hipDeviceGetName, cuDeviceGetName);
ALSO(hipDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain);
ALSO(hipCtxSetCurrent, cuCtxSetCurrent);
ALSO(hipMalloc, cuMemAlloc_v2);
ALSO(hipFree, cuMemFree_v2);
ALSO(hipStreamCreateWithFlags, cuStreamCreate);
ALSO(hipStreamDestroy, cuStreamDestroy_v2);
ALSO(hipStreamSynchronize, cuStreamSynchronize);
ALSO(hipEventCreateWithFlags, cuEventCreate);
ALSO(hipEventDestroy, cuStreamDestroy_v2);
ALSO(hipEventRecord, cuEventRecord);
ALSO(hipEventElapsedTime, cuEventElapsedTime);
