// Upload, compute and download in batches, on one stream and on two. Arguments: a batch's bytes, the batches, the rounds.
#include "bench.cuh"

__host__ __device__ uint32_t stir(uint32_t x, int rounds) {
    for (int round = 0; round < rounds; round++) x = x * 1664525 + (x >> 15);
    return x;
}

__global__ void stir_all(uint32_t* values, size_t n, int rounds) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) values[i] = stir(values[i], rounds);
}

int main(int argc, char** argv) {
    require(argc == 4, "three arguments");
    size_t bytes = std::atoll(argv[1]), n = bytes / sizeof(uint32_t);
    int batches = std::atoi(argv[2]), rounds = std::atoi(argv[3]);
    uint32_t *input, *output, *device[] = {allocate<uint32_t>(n), allocate<uint32_t>(n)};
    CHECK(cudaMallocHost(&input, bytes * batches));
    CHECK(cudaMallocHost(&output, bytes * batches));
    for (size_t i = 0; i < n * batches; i++) input[i] = random_bits(i);
    cudaStream_t streams[2];
    for (cudaStream_t& stream : streams) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

    for (int count : {1, 2}) {
        size_t last = n * batches - 1;
        output[last] = ~stir(input[last], rounds);
        report(count == 1 ? "one stream" : "two streams", median_seconds([&] {
            for (int batch = 0; batch < batches; batch++) {
                cudaStream_t stream = streams[batch % count];
                uint32_t* values = device[batch % count];
                CHECK(cudaMemcpyAsync(values, input + batch * n, bytes, cudaMemcpyHostToDevice, stream));
                stir_all<<<unsigned((n + 255) / 256), 256, 0, stream>>>(values, n, rounds);
                CHECK(cudaMemcpyAsync(output + batch * n, values, bytes, cudaMemcpyDeviceToHost, stream));
            }
            CHECK(cudaDeviceSynchronize());
        }));
        require(output[last] == stir(input[last], rounds), "the last word is right");
    }
}
