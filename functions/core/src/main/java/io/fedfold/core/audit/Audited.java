package io.fedfold.core.audit;

import org.jspecify.annotations.Nullable;

/** A record that carries the entry for the last thing that an operator did to it. */
public interface Audited<T> {
    @Nullable
    AuditEvent lastAction();

    T stamped(AuditEvent action);
}
