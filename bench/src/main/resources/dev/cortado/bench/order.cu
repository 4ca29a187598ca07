// CUB's regrouped sum with its result brought to pinned host memory, and the time of one addition that waits for the
// one before. Argument: the number of terms.
#include <string>

#include <cub/device/device_reduce.cuh>

#include "bench.cuh"

constexpr int CHAIN = 1 << 20;

template <class T>
struct Half {
    __device__ T operator()(size_t) const { return 0.5; }
};

template <class T>
__global__ void chain(T* total, const T* term) {
    T sum = 0, each = *term;
#pragma unroll 64
    for (int i = 0; i < CHAIN; i++) sum += each;
    *total = sum;
}

template <class T>
void measure(const std::string& type, int n) {
    const T* terms = generate<T>(n, Half<T>{});
    T *total = allocate<T>(1), *host;
    CHECK(cudaMallocHost(&host, sizeof(T)));
    auto fetch = [&] {
        CHECK(cudaMemcpyAsync(host, total, sizeof(T), cudaMemcpyDeviceToHost));
        finish();
    };
    size_t bytes = 0;
    CHECK(cub::DeviceReduce::Sum(nullptr, bytes, terms, total, n));
    char* scratch = allocate<char>(bytes);
    report((type + " sum").c_str(), median_seconds([&] {
        CHECK(cub::DeviceReduce::Sum(scratch, bytes, terms, total, n));
        fetch();
    }));
    require(*host == T(n / 2), "every term is added");
    report((type + " addition").c_str(), median_seconds([&] {
        chain<<<1, 1>>>(total, terms);
        fetch();
    }) / CHAIN);
    require(*host == T(CHAIN / 2), "the chain is whole");
}

int main(int argc, char** argv) {
    require(argc == 2, "one argument");
    measure<float>("float", std::atoi(argv[1]));
    measure<double>("double", std::atoi(argv[1]));
}
