package io.fedfold.core.round;

import static java.util.Objects.requireNonNull;

import io.fedfold.core.access.Caller;
import io.fedfold.core.access.Clients;
import io.fedfold.core.access.Enrolment;
import io.fedfold.core.job.Job;
import io.fedfold.core.job.JobSpec;
import io.fedfold.core.job.Jobs;
import io.fedfold.core.message.Workbench;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A named client's check-in: which jobs it may have, when it should return, and the note that it was seen. */
public record CheckIns(Workbench bench, Assigner assigner, Clients clients, RandomGenerator random) {
    /** How stale a client's last sighting may get. Polling for work would otherwise write each time. */
    private static final Duration UNNOTED_WITH_WORK = Duration.ofMinutes(1);

    private static final Duration UNNOTED_WITHOUT_WORK = Duration.ofHours(1);

    /**
     * What a client says of itself.
     *
     * @param tasks asks for one assignment from each of these multiple jobs, in place of one from the oldest single job
     * @param jobs the only ones that it will take part in
     */
    public record Request(
            @Nullable Set<String> tasks, @Nullable Set<String> jobs, String version) {
        boolean wants(Job job) {
            return job.spec().assignment() == mode()
                    && (tasks == null || tasks.contains(job.name()))
                    && (jobs == null || jobs.contains(job.name()));
        }

        JobSpec.AssignmentMode mode() {
            return tasks == null ? JobSpec.AssignmentMode.SINGLE : JobSpec.AssignmentMode.MULTIPLE;
        }

        boolean isDone(Jobs.Population population) {
            return jobs == null
                    ? population.live().isEmpty() && !population.ended().isEmpty()
                    : population.ended().containsAll(jobs);
        }
    }

    public record Answer(
            List<Assigner.Place> places,
            long retryAfterSeconds,
            boolean done,
            @Nullable String reason) {}

    public Answer checkIn(Caller.Client client, Request request) {
        Jobs.Population population = assigner.population(client.id().population());
        Instant now = bench.now();
        Predicate<Job> wanted =
                job -> request.wants(job) && job.spec().admits(client.id().name());
        Assigner.Applicant applicant = new Assigner.Applicant(
                request.mode(),
                wanted.and(job -> bar(client, job, request).isEmpty()),
                job -> client.id().name(),
                true,
                job -> client.enrolment().restingUntil(job.name(), now).isPresent());
        Assigner.Placement placement = assigner.place(population, applicant);
        note(client, request, placement.places(), !population.live().isEmpty(), now);
        List<Job> jobs = population.live().stream().filter(wanted).toList();
        return new Answer(
                placement.places(),
                restSeconds(client, jobs, now)
                        + ReturnTimes.window(
                                        jobs.isEmpty() ? population : new Jobs.Population(jobs, population.ended()),
                                        now)
                                .draw(random),
                request.isDone(population),
                placement.places().isEmpty()
                        ? placement
                                .obstacle()
                                .or(() -> jobs.stream()
                                        .flatMap(job -> bar(client, job, request).stream())
                                        .findFirst())
                                .orElse(null)
                        : null);
    }

    private static Optional<String> bar(Caller.Client client, Job job, Request request) {
        if (client.enrolment().state() == Enrolment.State.SUSPENDED) {
            return Optional.of("this client is suspended");
        }
        return job.spec().pacing().admits(request.version())
                ? Optional.empty()
                : Optional.of("job '" + job.name() + "' needs client version "
                        + job.spec().pacing().minClientVersion() + " or later, not '" + request.version() + "'");
    }

    /** Until the first of its jobs would have it again. */
    private static long restSeconds(Caller.Client client, List<Job> jobs, Instant now) {
        return jobs.stream()
                .mapToLong(job -> Duration.between(
                                now,
                                client.enrolment().restingUntil(job.name(), now).orElse(now))
                        .toSeconds())
                .min()
                .orElse(0);
    }

    private void note(Caller.Client client, Request request, List<Assigner.Place> places, boolean anyJob, Instant now) {
        Enrolment.Sighting last = client.enrolment().seen();
        Map<String, Instant> resting = new TreeMap<>(last == null ? Map.of() : last.restingUntil());
        resting.values().removeIf(until -> !now.isBefore(until));
        int restingBefore = resting.size();
        places.forEach(place -> Optional.ofNullable(place.job().spec().pacing().rest())
                .filter(rest -> !rest.isZero())
                .ifPresent(rest -> resting.putIfAbsent(place.job().name(), now.plus(rest))));
        String version = request.version().isEmpty() ? null : request.version();
        // An idle deployment writes nothing. A fleet checks in seldom, so each of its check-ins would be a stale one.
        boolean stale = last == null
                || (places.isEmpty()
                        ? anyJob
                                && client.enrolment().deviceKey() == null
                                && now.isAfter(last.at().plus(UNNOTED_WITHOUT_WORK))
                        : now.isAfter(last.at().plus(UNNOTED_WITH_WORK)));
        if (stale
                || resting.size() > restingBefore
                || !Objects.equals(version, requireNonNull(last).version())) {
            clients.note(client.id(), new Enrolment.Sighting(now, version, resting));
        }
    }
}
