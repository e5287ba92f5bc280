package io.fedfold.core.job;

import io.fedfold.core.fold.Traffic;
import io.fedfold.core.fold.Tuning;
import java.time.Instant;

/** How often a step has been chased after its message went missing or its worker kept dying, and when last. */
public record Effort(int attempts, Instant since) {
    public static final int MAX_ATTEMPTS = 5;

    /** So that slow work is not taken for lost. */
    private static final long BYTES_PER_SECOND = Traffic.BYTES_PER_SECOND / 4;

    public static Effort begun(Instant now) {
        return new Effort(0, now);
    }

    /** Patience starts at a minute plus the time to move {@code bytes}, and doubles with each attempt. */
    public boolean overdue(Instant now, long bytes) {
        long seconds = 60 + Math.min(bytes / BYTES_PER_SECOND, Tuning.LONGEST_TIMEOUT.toSeconds());
        return !now.isBefore(since.plusSeconds(seconds << attempts));
    }

    public boolean exhausted() {
        return attempts >= MAX_ATTEMPTS;
    }

    public Effort again(Instant now) {
        return new Effort(attempts + 1, now);
    }
}
