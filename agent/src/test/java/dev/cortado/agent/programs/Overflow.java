package dev.cortado.agent.programs;

/** Makes the program's first calls with next to no stack, and then with more and more. */
public final class Overflow {
    private static final int[] COUNTS = new int[100];

    private static int callsLeft = 700;

    private Overflow() {}

    public static void main(String[] args) throws InterruptedException {
        // So that the class is not loaded on a full stack.
        Kernels.calls = 0;
        Thread deep = new Thread(null, Overflow::descend, "deep", 1 << 18);
        deep.start();
        deep.join();
        Kernels.triple(COUNTS);
        System.out.println(COUNTS[0] + " " + COUNTS[99]);
    }

    private static void descend() {
        try {
            descend();
        } catch (StackOverflowError full) {
            // The calls begin here.
        }
        if (callsLeft > 0) {
            Kernels.increment(COUNTS);
            callsLeft--;
        }
    }
}
