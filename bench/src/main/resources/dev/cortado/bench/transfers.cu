// Copies between pinned host memory and the device. Argument: the number of bytes.
#include "bench.cuh"

int main(int argc, char** argv) {
    require(argc == 2, "one argument");
    size_t bytes = std::atoll(argv[1]), n = bytes / sizeof(uint32_t);
    uint32_t *host, *device = allocate<uint32_t>(n);
    CHECK(cudaMallocHost(&host, bytes));
    for (size_t i = 0; i < n; i++) host[i] = random_bits(i);

    report("up", median_seconds([&] { CHECK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice)); }));
    host[n - 1] = ~host[n - 1];
    report("down", median_seconds([&] { CHECK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost)); }));
    require(host[n - 1] == random_bits(n - 1), "the last word came back");
}
