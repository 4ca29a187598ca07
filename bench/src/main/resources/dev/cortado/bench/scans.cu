// CUB's prefix sum and its selection, on the data of ColumnData. Scratch memory and outputs are allocated beforehand.
// Argument: the number of elements.
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "bench.cuh"

struct RandomInt {
    __device__ int operator()(size_t i) const { return random_bits(i); }
};

struct Above {
    int least;
    __device__ bool operator()(int value) const { return value > least; }
};

int main(int argc, char** argv) {
    require(argc == 2, "one argument");
    int n = std::atoi(argv[1]);
    int *ints = generate<int>(n, RandomInt{}), *out = allocate<int>(n), *count = allocate<int>(1);
    measure_with_scratch("prefix sum", [&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, ints, out, n);
    });
    require(uint32_t(read(out + n - 1)) - uint32_t(read(out + n - 2)) == random_bits(n - 1), "the last sum");
    for (int least : {0, 3 << 29}) {
        measure_with_scratch(least == 0 ? "filter, half kept" : "filter, an eighth kept", [&](void* scratch, size_t& bytes) {
            return cub::DeviceSelect::If(scratch, bytes, ints, out, count, n, Above{least});
        });
        require(read(out + read(count) - 1) > least, "the last element kept");
    }
}
