// CUB's sum and 256-bin histogram, with the result brought to pinned host memory. Argument: the number of ints.
#include <numeric>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>

#include "bench.cuh"

constexpr int BINS = 256;

struct RandomKey {
    __device__ int operator()(size_t i) const { return random_bits(i) % BINS; }
};

struct EqualKey {
    __device__ int operator()(size_t) const { return 7; }
};

// Times a CUB call, whose scratch memory is allocated beforehand, and returns its `count` ints.
template <class Call>
std::vector<int> measure(const char* name, int count, Call call) {
    int *result = allocate<int>(count), *host;
    CHECK(cudaMallocHost(&host, count * sizeof(int)));
    size_t bytes = 0;
    CHECK(call(nullptr, bytes, result));
    char* scratch = allocate<char>(bytes);
    report(name, median_seconds([&] {
        CHECK(call(scratch, bytes, result));
        CHECK(cudaMemcpyAsync(host, result, count * sizeof(int), cudaMemcpyDeviceToHost));
        finish();
    }));
    return {host, host + count};
}

std::vector<int> histogram(const char* name, const int* keys, int n) {
    auto bins = measure(name, BINS, [&](void* scratch, size_t& bytes, int* result) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, keys, result, BINS + 1, 0, BINS, n);
    });
    require(std::accumulate(bins.begin(), bins.end(), 0) == n, "every key is counted");
    return bins;
}

int main(int argc, char** argv) {
    require(argc == 2, "one argument");
    int n = std::atoi(argv[1]);
    const int* keys = generate<int>(n, RandomKey{});
    unsigned sum = measure("int sum", 1, [&](void* scratch, size_t& bytes, int* result) {
        return cub::DeviceReduce::Sum(scratch, bytes, keys, result, n);
    })[0];
    auto bins = histogram("histogram, random keys", keys, n);
    for (int key = 0; key < BINS; key++) sum -= unsigned(key) * bins[key];
    require(sum == 0, "the sum agrees with the histogram");
    histogram("histogram, all keys equal", generate<int>(n, EqualKey{}), n);
}
