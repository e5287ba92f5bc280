package io.fedfold.core.store;

import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Part of a list. {@code next} fetches the following part, and is null at the end. */
public record Page<T>(List<T> items, @Nullable String next) {
    /** Wraps the result of asking for {@code limit} items. */
    public static <T> Page<T> of(List<T> items, int limit, Function<T, String> cursor) {
        return new Page<>(items, items.size() < limit ? null : cursor.apply(items.get(items.size() - 1)));
    }

    public <R> Page<R> map(Function<T, R> convert) {
        return new Page<>(items.stream().map(convert).toList(), next);
    }

    /** The page may then be short, or empty, and still have a next. */
    public Page<T> filter(Predicate<T> wanted) {
        return new Page<>(items.stream().filter(wanted).toList(), next);
    }
}
