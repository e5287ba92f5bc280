package io.fedfold.client;

import java.time.Duration;
import java.util.Optional;

/**
 * What one check-in came to.
 *
 * @param retryAfter without a task, when to come back
 * @param done whether the jobs have all ended
 */
public record CheckIn(Optional<Task> task, Duration retryAfter, boolean done) {}
