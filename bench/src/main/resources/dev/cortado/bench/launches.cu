// The cost of launching a tiny kernel, through the driver API. Arguments: the array's length, and the launches in a batch.
// Link with -lcuda
#include <cuda.h>

#include "bench.cuh"

__global__ void increment(int* counts, int n, int step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) counts[i] += step;
}

int main(int argc, char** argv) {
    require(argc == 3, "two arguments");
    int n = std::atoi(argv[1]), batch = std::atoi(argv[2]), step = 3, launches = 0;
    int* counts = allocate<int>(n);
    CHECK(cudaMemset(counts, 0, n * sizeof(int)));
    finish();
    CUstream stream;
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    cudaFunction_t function;
    CHECK(cudaGetFuncBySymbol(&function, (void*) increment));
    void* args[] = {&counts, &n, &step};
    auto launch = [&] {
        CHECK(cuLaunchKernel(function, (n + 255) / 256, 1, 1, 256, 1, 1, 0, stream, args, nullptr));
        launches++;
    };

    report("back to back", median_seconds([&] {
        for (int i = 0; i < batch; i++) launch();
        CHECK(cuStreamSynchronize(stream));
    }) / batch);
    report("launch and wait", median_seconds([&] {
        for (int i = 0; i < batch; i++) {
            launch();
            CHECK(cuStreamSynchronize(stream));
        }
    }) / batch);
    require(read(counts + n - 1) == step * launches, "every launch ran");
}
