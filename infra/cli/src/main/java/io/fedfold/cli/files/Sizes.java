package io.fedfold.cli.files;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes as people write them. KB, MB, GB and TB are powers of 1,000, and KiB and the like of 1,024. */
public final class Sizes {
    private static final String PREFIXES = "KMGT";
    private static final Pattern SIZE = Pattern.compile("(?i)(\\d{1,15}(?:\\.\\d{1,9})?) ?(?:([KMGT])(i?))?B?");

    private Sizes() {}

    public static long parse(String text) {
        Matcher parts = SIZE.matcher(text.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not a size such as 100MB or 14GB");
        }
        double unit = parts.group(2) == null
                ? 1
                : Math.pow(
                        parts.group(3).isEmpty() ? 1000 : 1024,
                        PREFIXES.indexOf(parts.group(2).toUpperCase(Locale.ROOT)) + 1);
        return Math.round(Double.parseDouble(parts.group(1)) * unit);
    }

    public static String format(long bytes) {
        int power = Math.min(PREFIXES.length(), (String.valueOf(bytes).length() - 1) / 3);
        return Numbers.brief((double) bytes / Math.pow(1000, power)) + " "
                + (power == 0 ? "" : PREFIXES.charAt(power - 1)) + "B";
    }
}
