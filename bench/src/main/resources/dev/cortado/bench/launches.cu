// The cost of launching a tiny kernel, through the driver API. Arguments: the array's length, and the launches in a batch.
// Link with -lcuda
#include <cuda.h>

#include <string>

#include "bench.cuh"

__global__ void increment(int* counts, int n, int step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) counts[i] += step;
}

// Unlike the Java kernel, it does not check the index.
__global__ void increment_by_table(int* counts, int n, const int* steps, const int* indices) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) counts[i] += steps[indices[i]];
}

int main(int argc, char** argv) {
    require(argc == 3, "two arguments");
    int n = std::atoi(argv[1]), batch = std::atoi(argv[2]), step = 3, launches = 0;
    int *counts = allocate<int>(n), *steps = allocate<int>(1), *indices = allocate<int>(n);
    CHECK(cudaMemset(counts, 0, n * sizeof(int)));
    CHECK(cudaMemset(indices, 0, n * sizeof(int)));
    CHECK(cudaMemcpy(steps, &step, sizeof step, cudaMemcpyHostToDevice));
    finish();
    CUstream stream;
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    auto measure = [&](const std::string& name, void* kernel, void** args) {
        cudaFunction_t function;
        CHECK(cudaGetFuncBySymbol(&function, kernel));
        auto launch = [&] {
            CHECK(cuLaunchKernel(function, (n + 255) / 256, 1, 1, 256, 1, 1, 0, stream, args, nullptr));
            launches++;
        };
        report((name + " back to back").c_str(), median_seconds([&] {
            for (int i = 0; i < batch; i++) launch();
            CHECK(cuStreamSynchronize(stream));
        }) / batch);
        report((name + " and wait").c_str(), median_seconds([&] {
            for (int i = 0; i < batch; i++) {
                launch();
                CHECK(cuStreamSynchronize(stream));
            }
        }) / batch);
    };

    void* plain[] = {&counts, &n, &step};
    void* by_table[] = {&counts, &n, &steps, &indices};
    measure("launch", (void*) increment, plain);
    measure("launch that may throw", (void*) increment_by_table, by_table);
    require(read(counts + n - 1) == step * launches, "every launch ran");
}
