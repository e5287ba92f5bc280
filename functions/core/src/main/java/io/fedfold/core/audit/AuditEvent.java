package io.fedfold.core.audit;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One entry of the log. Its time and id are its key, so writing it again changes nothing. Only the time stays once it is logged. */
public record AuditEvent(Instant time, String id, @Nullable Action action) {
    public AuditEvent logged() {
        return new AuditEvent(time, id, null);
    }
}
