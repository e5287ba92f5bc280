package io.fedfold.cli.files;

import java.math.BigDecimal;
import java.math.MathContext;

/** Numbers for people to read. */
public final class Numbers {
    private Numbers() {}

    /** To three digits, without an exponent. */
    public static String brief(double value) {
        return Double.isFinite(value)
                ? new BigDecimal(value)
                        .round(new MathContext(3))
                        .stripTrailingZeros()
                        .toPlainString()
                : String.valueOf(value);
    }
}
