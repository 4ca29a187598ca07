// Small kernels and a wait, as a graph and on a stream. Arguments: the array's length, the kernels, and the batch.
#include "bench.cuh"

__global__ void mirror(const int* from, int* to, int n, int step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) to[i] = from[n - 1 - i] + step;
}

int main(int argc, char** argv) {
    require(argc == 4, "three arguments");
    int n = std::atoi(argv[1]), kernels = std::atoi(argv[2]), batch = std::atoi(argv[3]), step = 3, rounds = 0;
    int* arrays[] = {allocate<int>(n), allocate<int>(n)};
    CHECK(cudaMemset(arrays[0], 0, n * sizeof(int)));
    finish();
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    auto launch = [&] {
        for (int i = 0; i < kernels; i++) {
            mirror<<<(n + 255) / 256, 256, 0, stream>>>(arrays[i % 2], arrays[1 - i % 2], n, 3);
        }
    };
    auto measure = [&](const char* name, auto action) {
        report(name, median_seconds([&] {
            for (int i = 0; i < batch; i++, rounds++) {
                action(i);
                CHECK(cudaStreamSynchronize(stream));
            }
        }) / batch);
    };

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    launch();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    size_t count = kernels;
    std::vector<cudaGraphNode_t> nodes(count);
    CHECK(cudaGraphGetNodes(graph, nodes.data(), &count));
    void* args[2][4] = {{&arrays[0], &arrays[1], &n, &step}, {&arrays[1], &arrays[0], &n, &step}};
    std::vector<cudaKernelNodeParams> parameters(count);
    for (size_t i = 0; i < count; i++) {
        CHECK(cudaGraphKernelNodeGetParams(nodes[i], &parameters[i]));
        parameters[i].kernelParams = args[*(int**) parameters[i].kernelParams[0] == arrays[1]];
    }

    measure("replay", [&](int) { CHECK(cudaGraphLaunch(executable, stream)); });
    measure("update", [&](int i) {
        step = 2 + i % 2 * 2;
        for (size_t k = 0; k < count; k++) CHECK(cudaGraphExecKernelNodeSetParams(executable, nodes[k], &parameters[k]));
        CHECK(cudaGraphLaunch(executable, stream));
    });
    measure("stream", [&](int) { launch(); });
    require(read(arrays[0] + n - 1) == 3 * kernels * rounds, "every kernel ran");
}
