// What the reference programs share. Each prints lines of a name and a number of seconds.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cuda_runtime.h>

// Serves the runtime, the driver and NVRTC alike: each has 0 for success.
#define CHECK(call) require((call) == 0, #call)

inline void require(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "failed: %s\n", what);
        std::exit(1);
    }
}

inline void report(const char* name, double seconds) {
    std::printf("%s %.9g\n", name, seconds);
}

template <class Action>
double seconds(Action action) {
    auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> samples) {
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
}

// The same counts as Bench.medianSeconds. The action must wait for its own work.
template <class Action>
double median_seconds(Action action) {
    for (int i = 0; i < 5; i++) action();
    std::vector<double> samples(31);
    for (double& sample : samples) sample = seconds(action);
    return median(samples);
}

inline void finish() {
    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(0));
}

template <class T>
T* allocate(size_t count) {
    T* pointer;
    CHECK(cudaMalloc(&pointer, count * sizeof(T)));
    return pointer;
}

template <class T>
T read(const T* pointer) {
    T value;
    CHECK(cudaMemcpy(&value, pointer, sizeof(T), cudaMemcpyDeviceToHost));
    return value;
}

// SplitMix64's output function.
__host__ __device__ inline uint32_t random_bits(uint64_t index) {
    uint64_t z = (index + 1) * 0x9e3779b97f4a7c15ull;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
    return uint32_t(z ^ (z >> 31));
}

template <class T, class Element>
__global__ void fill_kernel(T* array, size_t count, Element element) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) array[i] = element(i);
}

// A device array whose element i is element(i).
template <class T, class Element>
T* generate(size_t count, Element element) {
    T* array = allocate<T>(count);
    fill_kernel<<<1024, 256>>>(array, count, element);
    finish();
    return array;
}

// The same values, between -1 and 1, as LibraryBenchmarks.randomFloats.
struct RandomFloat {
    __device__ float operator()(size_t i) const {
        uint32_t mixed = uint32_t(i + 1) * 0x9e3779b1u;
        return float(int((mixed ^ mixed >> 15) * 0x85ebca6bu)) / 2147483648.0f;
    }
};

inline float* random_floats(size_t count) {
    return generate<float>(count, RandomFloat{});
}

// Times one of CUB's calls, which first says how much scratch memory it needs.
template <class Call>
void measure_with_scratch(const char* name, Call call) {
    size_t bytes = 0;
    CHECK(call(nullptr, bytes));
    char* scratch = allocate<char>(bytes);
    report(name, median_seconds([&] {
        CHECK(call(scratch, bytes));
        finish();
    }));
    CHECK(cudaFree(scratch));
}
