package dev.cortado.libraries;

import com.tictactec.ta.lib.Core;
import com.tictactec.ta.lib.MAType;
import com.tictactec.ta.lib.MInteger;
import com.tictactec.ta.lib.RetCode;
import org.decampo.xirr.NewtonRaphson;
import org.junit.jupiter.api.Test;

/** TA-Lib and XIRR. */
class FinanceTest extends LibraryTest {
    private static final int LAST = COUNT - 1;

    private final Core core = new Core();
    private final MInteger first = new MInteger();
    private final MInteger count = new MInteger();
    private final double[] closes = in.doubles(COUNT);
    private final double[] out = new double[COUNT];

    @Test
    void momentum() {
        same(() -> core.mom(0, LAST, closes, 10, first, count, out));
    }

    @Test
    void typicalPrice() {
        same(() -> core.typPrice(0, LAST, xs, ys, closes, first, count, out));
    }

    @Test
    void trueRange() {
        same(() -> core.trueRange(0, LAST, xs, ys, closes, first, count, out));
    }

    @Test
    void linearRegression() {
        same(() -> core.linearReg(0, LAST, closes, 14, first, count, out));
    }

    /** An indicator that carries a total is sequential, so its last value is taken for each of many series. */
    private void sameForEachSeries(Indicator indicator) {
        double[][] series = rows(70, 40);
        same(() -> each(series.length, i -> {
            MInteger given = new MInteger();
            double[] values = new double[series[i].length];
            indicator.of(series[i], new MInteger(), given, values);
            return values[given.value - 1];
        }));
    }

    interface Indicator {
        RetCode of(double[] prices, MInteger first, MInteger count, double[] out);
    }

    @Test
    void movingAverages() {
        sameForEachSeries((prices, from, given, to) -> core.sma(0, prices.length - 1, prices, 9, from, given, to));
    }

    @Test
    void exponentialAverages() {
        sameForEachSeries((prices, from, given, to) -> core.ema(0, prices.length - 1, prices, 9, from, given, to));
    }

    @Test
    void relativeStrength() {
        sameForEachSeries((prices, from, given, to) -> core.rsi(0, prices.length - 1, prices, 14, from, given, to));
    }

    @Test
    void bollingerBands() {
        double[][] series = rows(70, 40);
        same(() -> each(series.length, i -> {
            double[] upper = new double[40];
            core.bbands(0, 39, series[i], 9, 2, 2, MAType.Sma, new MInteger(), new MInteger(), upper, new double[40],
                    new double[40]);
            return upper[0];
        }));
    }

    @Test
    void yieldsByNewtonsMethod() {
        closeForEach(ROUNDING, (x, y) -> NewtonRaphson.builder()
                .withFunction(rate -> (1 + x) * (1 + rate) * (1 + rate) - 3 - y)
                .withDerivative(rate -> 2 * (1 + x) * (1 + rate))
                .findRoot(0.1));
    }
}
