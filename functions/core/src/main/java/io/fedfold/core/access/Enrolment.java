package io.fedfold.core.access;

import io.fedfold.core.audit.AuditEvent;
import io.fedfold.core.audit.Audited;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A client's record, which alone decides whether a key opens anything. It stays after a revocation.
 *
 * @param overlap the key before the last rotation
 * @param deviceKey the id of the key by which it enrolled itself, if it did
 */
public record Enrolment(
        String name,
        String keyHash,
        Instant createdAt,
        State state,
        @Nullable Overlap overlap,
        @Nullable String deviceKey,
        @Nullable Sighting seen,
        @Nullable AuditEvent lastAction)
        implements Audited<Enrolment> {
    public Enrolment {
        state = Objects.requireNonNullElse(state, State.ACTIVE);
    }

    /** A round waits only for active clients. */
    public enum State {
        ACTIVE,
        SUSPENDED,
        REVOKED;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public record Overlap(String keyHash, Instant until) {}

    /** {@code lastTasks} says, by run, when it got a task that it may still be resting from. */
    public record Sighting(Instant at, @Nullable String version, Map<String, Instant> lastTasks) {}

    boolean opensWith(String hash, Instant now) {
        return state != State.REVOKED
                && (keyHash.equals(hash)
                        || (overlap != null && overlap.keyHash().equals(hash) && now.isBefore(overlap.until())));
    }

    public Optional<Instant> lastTask(String run) {
        return Optional.ofNullable(seen).map(sighting -> sighting.lastTasks().get(run));
    }

    Enrolment with(State next) {
        return new Enrolment(name, keyHash, createdAt, next, overlap, deviceKey, seen, lastAction);
    }

    Enrolment with(Sighting next) {
        return new Enrolment(name, keyHash, createdAt, state, overlap, deviceKey, next, lastAction);
    }

    Enrolment rotated(String hash, Instant oldKeyEnds) {
        return new Enrolment(
                name, hash, createdAt, state, new Overlap(keyHash, oldKeyEnds), deviceKey, seen, lastAction);
    }

    @Override
    public Enrolment stamped(AuditEvent action) {
        return new Enrolment(name, keyHash, createdAt, state, overlap, deviceKey, seen, action);
    }
}
