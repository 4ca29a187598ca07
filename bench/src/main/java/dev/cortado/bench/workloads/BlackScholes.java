package dev.cortado.bench.workloads;

/** The prices of European calls and puts, in doubles. Its floor counts bytes alone. */
final class BlackScholes extends Workload<double[]> {
    private static final double RATE = 0.02;
    private static final double VOLATILITY = 0.3;

    private final Operand<double[]> spot;
    private final Operand<double[]> strike;
    private final Operand<double[]> years;

    BlackScholes(int n) {
        super(n, new double[2 * n]);
        spot = input(Data.doubles(n, 1, 5, 30));
        strike = input(Data.doubles(n, 2, 1, 100));
        years = input(Data.doubles(n, 3, 0.25, 10));
    }

    static void price(double[] spot, double[] strike, double[] years, double[] prices, int from, int until) {
        for (int i = from; i < until; i++) {
            double spread = VOLATILITY * Math.sqrt(years[i]);
            double d1 = (Math.log(spot[i] / strike[i]) + (RATE + VOLATILITY * VOLATILITY / 2) * years[i]) / spread;
            double discounted = strike[i] * Math.exp(-RATE * years[i]);
            double call = spot[i] * normal(d1) - discounted * normal(d1 - spread);
            prices[2 * i] = call;
            prices[2 * i + 1] = call + discounted - spot[i];
        }
    }

    /** The cumulative normal distribution, by Abramowitz and Stegun's polynomial. */
    private static double normal(double d) {
        double k = 1 / (1 + 0.2316419 * Math.abs(d));
        double sum = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
        double tail = 0.3989422804014327 * Math.exp(-0.5 * d * d) * sum;
        return d > 0 ? 1 - tail : tail;
    }

    @Override
    void run(int from, int until) {
        price(spot.array(), strike.array(), years.array(), out.array(), from, until);
    }

    /** Math.exp and Math.log may differ in the last place. */
    @Override
    public double tolerance(boolean fastMath) {
        return fastMath ? 1e-6 : 1e-14;
    }

    @Override
    public Cost cost() {
        return new Cost(40L * n, 0);
    }
}
