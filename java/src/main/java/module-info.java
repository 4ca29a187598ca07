/** Runs ordinary Java asynchronously on NVIDIA GPUs. */
module dev.cortado {
    requires static org.jspecify;

    exports dev.cortado;
}
