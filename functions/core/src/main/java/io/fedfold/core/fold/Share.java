package io.fedfold.core.fold;

import java.util.List;

/** One of several equal parts of a check, counted from 0. */
public record Share(int index, int count) {
    public static final Share WHOLE = new Share(0, 1);

    /** Where it begins within {@code total} things. */
    long start(long total) {
        return total * index / count;
    }

    Share next() {
        return new Share(index + 1, count);
    }

    <T> List<T> of(List<T> all) {
        return all.subList((int) start(all.size()), (int) next().start(all.size()));
    }
}
