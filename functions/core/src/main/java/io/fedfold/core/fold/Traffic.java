package io.fedfold.core.fold;

import java.time.Duration;

/** What one invocation asks of the blob store, and how long Lambda would take over it. */
public record Traffic(double requests, double bytes) {
    /** Lambda's 625 Mbit/s. */
    public static final long BYTES_PER_SECOND = 78_000_000;
    /** An assumption: AWS gives S3's median as tens of milliseconds. */
    public static final Duration REQUEST = Duration.ofMillis(50);

    public static final Traffic NONE = new Traffic(0, 0);

    public static Traffic of(double bytes) {
        return new Traffic(1, bytes);
    }

    public Traffic plus(Traffic other) {
        return new Traffic(requests + other.requests, bytes + other.bytes);
    }

    public Traffic times(double count) {
        return new Traffic(requests * count, bytes * count);
    }

    /** With one request at a time. */
    public double seconds() {
        return requests * (double) REQUEST.toMillis() / 1000 + bytes / BYTES_PER_SECOND;
    }
}
