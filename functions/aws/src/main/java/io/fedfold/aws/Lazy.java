package io.fedfold.aws;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.utils.SdkAutoCloseable;

/** A client that is built on first use. Each takes a cold start tens of milliseconds, and most requests need only one. */
final class Lazy<T extends SdkAutoCloseable> implements Supplier<T> {
    private final Supplier<T> builder;
    private @Nullable T built;

    Lazy(Supplier<T> builder) {
        this.builder = builder;
    }

    @Override
    public synchronized T get() {
        if (built == null) {
            built = builder.get();
        }
        return built;
    }

    synchronized void close() {
        if (built != null) {
            built.close();
        }
    }
}
