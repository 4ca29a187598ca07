// A padded 3 by 3 convolution in full FP32, by the algorithm that cuDNN's own trials find fastest, and a wait.
// Arguments: the images, their channels and side, and the filters.
// Link with -lcudnn -Wno-deprecated-declarations
#include <cudnn.h>

#include "bench.cuh"

int main(int argc, char** argv) {
    require(argc == 5, "four arguments");
    int batch = std::atoi(argv[1]), channels = std::atoi(argv[2]), side = std::atoi(argv[3]);
    int filters = std::atoi(argv[4]), found = 0;
    size_t plane = size_t(side) * side;
    float *in = random_floats(plane * batch * channels), *weights = random_floats(size_t(9) * filters * channels);
    float *out = allocate<float>(plane * batch * filters), one = 1, zero = 0;

    cudnnHandle_t handle;
    cudnnTensorDescriptor_t x, y;
    cudnnFilterDescriptor_t w;
    cudnnConvolutionDescriptor_t sweep;
    CHECK(cudnnCreate(&handle));
    CHECK(cudnnCreateTensorDescriptor(&x));
    CHECK(cudnnCreateTensorDescriptor(&y));
    CHECK(cudnnCreateFilterDescriptor(&w));
    CHECK(cudnnCreateConvolutionDescriptor(&sweep));
    CHECK(cudnnSetTensor4dDescriptor(x, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, batch, channels, side, side));
    CHECK(cudnnSetTensor4dDescriptor(y, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, batch, filters, side, side));
    CHECK(cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, filters, channels, 3, 3));
    CHECK(cudnnSetConvolution2dDescriptor(sweep, 1, 1, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    CHECK(cudnnSetConvolutionMathType(sweep, CUDNN_FMA_MATH));

    cudnnConvolutionFwdAlgoPerf_t trials[16];
    CHECK(cudnnFindConvolutionForwardAlgorithm(handle, x, w, sweep, y, 16, &found, trials));
    auto best = std::find_if(trials, trials + found, [](const auto& trial) {
        return trial.status == CUDNN_STATUS_SUCCESS && trial.mathType == CUDNN_FMA_MATH;
    });
    require(best != trials + found, "an algorithm in full precision");
    char* workspace = allocate<char>(best->memory + 1);
    report("convolution", median_seconds([&] {
        CHECK(cudnnConvolutionForward(handle, &one, x, in, w, weights, sweep, best->algo, workspace, best->memory,
                                      &zero, y, out));
        finish();
    }));
}
