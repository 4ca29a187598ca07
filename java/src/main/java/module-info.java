/** Runs ordinary Java asynchronously on NVIDIA GPUs. */
module dev.cortado {
    requires static java.desktop;
    requires static jdk.jfr;
    requires static org.jspecify;

    exports dev.cortado;
    exports dev.cortado.ops;
}
