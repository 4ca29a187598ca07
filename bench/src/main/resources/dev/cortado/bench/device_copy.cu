// A copy within device memory, which reads and writes each byte. Argument: the number of bytes.
#include "bench.cuh"

int main(int argc, char** argv) {
    require(argc == 2, "one argument");
    size_t bytes = std::atoll(argv[1]);
    float *from = random_floats(bytes / sizeof(float)), *to = allocate<float>(bytes / sizeof(float));
    report("copy", median_seconds([&] {
        CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice));
        finish();
    }));
    require(read(to + 5) == read(from + 5), "the copy");
}
