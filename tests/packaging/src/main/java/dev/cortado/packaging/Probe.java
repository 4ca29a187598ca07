package dev.cortado.packaging;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import java.util.Arrays;

/** Prints what an application sees where something is missing: the failure, its cause, and the fallback's answer. */
public final class Probe {
    private Probe() {}

    /** Takes nothing. */
    public static void main(String[] args) {
        try (GpuExecutor gpu = GpuExecutor.open()) {
            System.out.println("ran: " + Arrays.toString(gpu.submit(Probe::squares).get()));
        } catch (GpuException e) {
            System.out.println(e.getKind() + ": " + e.getMessage() + ": " + e.getCause().getMessage());
            try (GpuExecutor gpu = GpuExecutor.builder().fallbackToJvm(true).open()) {
                System.out.println("fell back: " + Arrays.toString(gpu.submit(Probe::squares).get()));
            }
        }
    }

    private static int[] squares() {
        int[] squares = new int[4];
        for (int i = 0; i < squares.length; i++) {
            squares[i] = i * i;
        }
        return squares;
    }
}
