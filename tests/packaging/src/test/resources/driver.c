// A fake of NVIDIA's driver, with one card. It keeps memory, copies, streams and events, and its kernels do nothing.
// Each setting below can be given to the C compiler with -D. Tests steer and observe it by the functions named fake_*.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef VERSION
#define VERSION 13000
#endif
#ifndef CAPABILITY
#define CAPABILITY 90
#endif
#ifndef MEMORY_MIB
#define MEMORY_MIB 512
#endif
// Whether the card says that it has memory pools, and what making one returns.
#ifndef POOLS
#define POOLS 1
#endif
#ifndef POOL_STATUS
#define POOL_STATUS (POOLS ? 0 : 801)
#endif
// What cuDriverGetVersion and cuInit return. The toolkit's stub returns 34.
#ifndef VERSION_STATUS
#define VERSION_STATUS 0
#endif
#ifndef INIT_STATUS
#define INIT_STATUS 0
#endif
// What the first launch returns.
#ifndef LAUNCH_STATUS
#define LAUNCH_STATUS 0
#endif
// What a kernel dies of. Its launch succeeds, and every later call in the context returns this.
#ifndef KERNEL_STATUS
#define KERNEL_STATUS 0
#endif
// The lowest optimisation level at which the compiler fails. The highest that there is, is 4.
#ifndef FAILING_LEVEL
#define FAILING_LEVEL 5
#endif

enum { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_CONTEXT = 201, NOT_READY = 600, NOT_SUPPORTED = 801 };
enum { PAGE = 4096, MAX_STREAMS = 1 << 16 };

typedef struct Stream Stream;

// The point at which a stream has run so many operations. An event is one, and so is what a stream waits for.
typedef struct {
    Stream *stream;
    uint64_t count;
} Point;

typedef struct Operation {
    enum { NOTHING, COPY, FILL, WAIT, FREE } kind;
    void *to;
    const void *from;
    int value;
    size_t bytes;
    Point awaited;
    struct Operation *next;
} Operation;

struct Stream {
    Operation *first, *last;
    uint64_t queued, run;
    int paused;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread void *current_context;
static Stream streams[MAX_STREAMS];
static int stream_count, sticky_status, launch_status = LAUNCH_STATUS;
static uint64_t allocated_bytes, allocation_count, wait_count;

static void unlock(int *unused) {
    pthread_mutex_unlock(&lock);
}

#define LOCKED __attribute__((cleanup(unlock))) int locked = pthread_mutex_lock(&lock)
#define IN_CONTEXT LOCKED; if (!current_context) return INVALID_CONTEXT; if (sticky_status) return sticky_status

// The size is kept in a page before the memory. Freeing unmaps it, so that a later use crashes the test.
static void *map(size_t bytes) {
    size_t *header = mmap(NULL, PAGE + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *header = bytes;
    return (char *) header + PAGE;
}

static size_t unmap(void *start) {
    size_t *header = (size_t *) ((char *) start - PAGE), bytes = *header;
    munmap(header, PAGE + bytes);
    return bytes;
}

static int allocate(void **start, size_t bytes) {
    if (bytes > ((uint64_t) MEMORY_MIB << 20) - allocated_bytes) return OUT_OF_MEMORY;
    allocated_bytes += bytes;
    allocation_count++;
    *start = map(bytes);
    return SUCCESS;
}

static int is_reached(Point point) {
    return !point.stream || point.stream->run >= point.count;
}

static int run_next(Stream *stream) {
    Operation *it = stream->first;
    if (!it || stream->paused || !is_reached(it->awaited)) return 0;
    if (it->kind == COPY) memcpy(it->to, it->from, it->bytes);
    if (it->kind == FILL) memset(it->to, it->value, it->bytes);
    if (it->kind == FREE) allocated_bytes -= unmap(it->to);
    stream->first = it->next;
    stream->run++;
    free(it);
    return 1;
}

static void run_all(void) {
    for (int progress = 1; progress;) {
        progress = 0;
        for (int i = 0; i < stream_count; i++) progress |= run_next(&streams[i]);
    }
}

static int enqueue(Stream *stream, Operation operation) {
    Operation *it = memcpy(malloc(sizeof operation), &operation, sizeof operation);
    *(stream->first ? &stream->last->next : &stream->first) = it;
    stream->last = it;
    stream->queued++;
    run_all();
    return SUCCESS;
}

// A paused stream stands for one that is running a long kernel.
void fake_pause(Stream *stream, int paused) { LOCKED; stream->paused = paused; run_all(); }
uint64_t fake_allocated_bytes(void) { LOCKED; return allocated_bytes; }
uint64_t fake_allocation_count(void) { LOCKED; return allocation_count; }
// How many calls were made that may wait for running kernels.
uint64_t fake_wait_count(void) { LOCKED; return wait_count; }

int cuDriverGetVersion(int *version) { *version = VERSION; return VERSION_STATUS; }
int cuInit(unsigned flags) { return INIT_STATUS; }

int cuGetErrorName(int status, const char **name) {
    *name = status == 100 ? "CUDA_ERROR_NO_DEVICE"
            : status == 702 ? "CUDA_ERROR_LAUNCH_TIMEOUT"
            : status == 803 ? "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"
            : NULL;
    return *name ? SUCCESS : INVALID_VALUE;
}

int cuDeviceGetCount(int *count) { *count = 1; return SUCCESS; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return SUCCESS; }
int cuDeviceGetName(char *name, int length, int device) { snprintf(name, length, "Fake card"); return SUCCESS; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = (size_t) MEMORY_MIB << 20; return SUCCESS; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    switch (attribute) {
        case 13: *value = 1980000; break;
        case 16: *value = 132; break;
        case 36: *value = 2619000; break;
        case 37: *value = 5120; break;
        case 75: *value = CAPABILITY / 10; break;
        case 76: *value = CAPABILITY % 10; break;
        case 87: *value = 2; break;
        case 97: *value = 96 << 10; break;
        case 115: *value = POOLS; break;
        default: return INVALID_VALUE;
    }
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &lock; return SUCCESS; }
int cuCtxSetCurrent(void *context) { current_context = context; return SUCCESS; }

int cuMemGetInfo_v2(size_t *available, size_t *total) {
    IN_CONTEXT;
    *total = (size_t) MEMORY_MIB << 20;
    *available = *total - allocated_bytes;
    return SUCCESS;
}

int cuMemAlloc_v2(void **start, size_t bytes) { IN_CONTEXT; return allocate(start, bytes); }
// The real one may wait for running kernels, but does not promise to. So this counts as a wait, and does not wait.
int cuMemFree_v2(void *start) { IN_CONTEXT; wait_count++; allocated_bytes -= unmap(start); return SUCCESS; }
int cuMemHostAlloc(void **start, size_t bytes, unsigned flags) { IN_CONTEXT; *start = map(bytes); return SUCCESS; }
int cuMemFreeHost(void *start) { IN_CONTEXT; unmap(start); return SUCCESS; }

int cuMemPoolCreate(void **pool, const void *properties) { IN_CONTEXT; *pool = &lock; return POOL_STATUS; }
int cuMemPoolSetAttribute(void *pool, int attribute, void *value) { IN_CONTEXT; return POOL_STATUS; }
int cuMemPoolTrimTo(void *pool, size_t keep) { IN_CONTEXT; return POOL_STATUS; }
int cuMemPoolDestroy(void *pool) { IN_CONTEXT; return POOL_STATUS; }

int cuMemAllocFromPoolAsync(void **start, size_t bytes, void *pool, Stream *stream) {
    IN_CONTEXT;
    return POOL_STATUS ? POOL_STATUS : allocate(start, bytes);
}

int cuMemFreeAsync(void *start, Stream *stream) {
    IN_CONTEXT;
    return POOL_STATUS ? POOL_STATUS : enqueue(stream, (Operation) {.kind = FREE, .to = start});
}

int cuMemsetD8Async(void *start, unsigned char value, size_t bytes, Stream *stream) {
    IN_CONTEXT;
    return enqueue(stream, (Operation) {.kind = FILL, .to = start, .value = value, .bytes = bytes});
}

#define COPY_FUNCTION(name) \
    int name(void *to, const void *from, size_t bytes, Stream *stream) { \
        IN_CONTEXT; \
        return enqueue(stream, (Operation) {.kind = COPY, .to = to, .from = from, .bytes = bytes}); \
    }
COPY_FUNCTION(cuMemcpyHtoDAsync_v2)
COPY_FUNCTION(cuMemcpyDtoHAsync_v2)
COPY_FUNCTION(cuMemcpyDtoDAsync_v2)

int cuStreamCreate(Stream **stream, unsigned flags) {
    IN_CONTEXT;
    if (stream_count == MAX_STREAMS) return OUT_OF_MEMORY;
    *stream = &streams[stream_count++];
    return SUCCESS;
}

int cuStreamWaitEvent(Stream *stream, Point *event, unsigned flags) {
    IN_CONTEXT;
    return enqueue(stream, (Operation) {.kind = WAIT, .awaited = *event});
}

int cuStreamDestroy_v2(Stream *stream) { IN_CONTEXT; return SUCCESS; }

int cuEventCreate(Point **event, unsigned flags) { IN_CONTEXT; *event = calloc(1, sizeof **event); return SUCCESS; }

int cuEventRecordWithFlags(Point *event, Stream *stream, unsigned flags) {
    IN_CONTEXT;
    *event = (Point) {stream, stream->queued + 1};
    return enqueue(stream, (Operation) {.kind = NOTHING});
}

int cuEventQuery(Point *event) { IN_CONTEXT; return is_reached(*event) ? SUCCESS : NOT_READY; }

// Waiting lets the long kernels end.
int cuEventSynchronize(Point *event) {
    IN_CONTEXT;
    if (is_reached(*event)) return SUCCESS;
    wait_count++;
    for (int i = 0; i < stream_count; i++) streams[i].paused = 0;
    run_all();
    return SUCCESS;
}

int cuEventElapsedTime(float *milliseconds, Point *start, Point *end) { IN_CONTEXT; *milliseconds = 0; return SUCCESS; }
int cuEventDestroy_v2(Point *event) { IN_CONTEXT; free(event); return SUCCESS; }

int cuModuleLoadDataEx(void **module, const void *image, unsigned count, int *options, void **values) {
    enum { ERROR_LOG = 5, ERROR_LOG_BYTES = 6, LEVEL = 7, OPTIONS, INVALID_PTX = 218 };
    IN_CONTEXT;
    uintptr_t given[OPTIONS] = {[LEVEL] = 4};
    for (unsigned i = 0; i < count; i++) {
        if (options[i] < OPTIONS) given[options[i]] = (uintptr_t) values[i];
    }
    if ((int) given[LEVEL] >= FAILING_LEVEL) {
        snprintf((char *) given[ERROR_LOG], given[ERROR_LOG_BYTES], "ptxas failed at level %d", (int) given[LEVEL]);
        return INVALID_PTX;
    }
    *module = &lock;
    return SUCCESS;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    IN_CONTEXT;
    *function = module;
    return SUCCESS;
}

int cuModuleUnload(void *module) { IN_CONTEXT; return SUCCESS; }
int cuFuncGetAttribute(int *value, int attribute, void *function) { IN_CONTEXT; *value = 0; return SUCCESS; }
int cuFuncSetAttribute(void *function, int attribute, int value) { IN_CONTEXT; return SUCCESS; }

int cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads, void *function, void *shared_bytes_for,
                                     size_t shared_bytes, int limit) {
    IN_CONTEXT;
    *blocks = 8;
    *threads = limit && limit < 256 ? limit : 256;
    return SUCCESS;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream *stream, void **arguments,
                   void **extra) {
    IN_CONTEXT;
    int status = launch_status;
    launch_status = SUCCESS;
    sticky_status = KERNEL_STATUS;
    return status;
}

#ifndef NO_GRAPHS
#define UNSUPPORTED(name) int name() { return NOT_SUPPORTED; }
UNSUPPORTED(cuLaunchKernelEx)
UNSUPPORTED(cuStreamBeginCapture_v2)
UNSUPPORTED(cuStreamGetCaptureInfo_v2)
UNSUPPORTED(cuStreamEndCapture)
UNSUPPORTED(cuGraphDestroy)
UNSUPPORTED(cuGraphInstantiateWithFlags)
UNSUPPORTED(cuGraphExecUpdate_v2)
UNSUPPORTED(cuGraphExecKernelNodeSetParams_v2)
UNSUPPORTED(cuGraphLaunch)
UNSUPPORTED(cuGraphExecDestroy)
#endif
