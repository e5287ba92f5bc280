package io.fedfold.handlers.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fedfold.core.Coordinator;
import io.fedfold.core.file.PartedFile;
import io.fedfold.core.fold.CheckedUpdate;
import io.fedfold.core.fold.Manifest;
import io.fedfold.core.input.RefusedException;
import io.fedfold.core.job.Checkpoint;
import io.fedfold.core.job.Job;
import io.fedfold.core.job.Phase;
import io.fedfold.core.round.DeviceNotes;
import io.fedfold.core.round.RoundView;
import io.fedfold.core.round.Rounds;
import io.fedfold.core.store.Page;
import io.fedfold.handlers.http.Reply;
import io.fedfold.handlers.http.Request;
import io.fedfold.handlers.http.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.stream.IntStream;

/** The routes that show a job's rounds and models. */
public record RoundRoutes(Coordinator coordinator) {
    /** Each round takes a few reads. */
    private static final int MAX_HISTORY_PAGE = 100;

    public List<Route> routes() {
        Guards guards = new Guards(coordinator.gate());
        return List.of(
                guards.viewer("GET /jobs/{job}/rounds", this::history),
                guards.viewer(
                        "GET /jobs/{job}/rounds/{round}",
                        request -> Reply.ok(round(job(request), request.pathNumber("round")))),
                guards.viewer("GET /jobs/{job}/rounds/{round}/clients", this::clients),

                // Raw updates can reveal their data, so viewers do not get them.
                guards.admin("GET /jobs/{job}/rounds/{round}/updates", (request, by) -> updates(request)),
                guards.viewer("GET /jobs/{job}/models/{round}", this::model));
    }

    private Job job(Request request) {
        return coordinator.jobs().get(request.path("job"));
    }

    /** The committed rounds after {@code next}. */
    private Reply history(Request request) {
        Job job = job(request);
        int after = Math.max(job.run().baseRound(), request.queryNumber("next").orElse(0));
        int last = Math.min(job.committed(), after + Math.min(MAX_HISTORY_PAGE, request.limit()));
        return Reply.ok(Views.page(
                "rounds",
                new Page<>(
                        IntStream.rangeClosed(after + 1, last)
                                .mapToObj(number -> round(job, number))
                                .toList(),
                        last < job.committed() ? String.valueOf(last) : null)));
    }

    private ObjectNode round(Job job, int number) {
        RoundView view = coordinator.rounds().view(job, number);
        ObjectNode json = Views.object()
                .put("round", number)
                .put("state", "abandoned")
                .put("counted", 0)
                .put("weight", 0)
                .putNull("epsilon");
        json.putObject("metrics");
        if (view instanceof RoundView.Open open) {
            json.put("state", "open")
                    .put("opened_at", open.phase().openedAt().toString())
                    .put("deadline", open.phase().closesAt().toString())
                    .put("extensions", open.phase().extensions())
                    .put("assigned", open.working())
                    .put("received", open.unchecked())
                    .put("valid", open.valid());
        } else if (view instanceof RoundView.Sealed folding) {
            describeSeal(json.put("state", "sealed"), folding.seal(), folding.manifest());
        } else if (view instanceof RoundView.Committed committed) {
            describeSeal(json.put("state", "committed"), committed.round().seal(), committed.manifest());
            Optional.ofNullable(committed.round().settings()).ifPresent(json::setAll);
            json.put("committed_at", committed.round().committedAt().toString())
                    .set("model", Views.file(committed.round().result().model()));
        }
        if (job.spec().fcp() != null) {
            describeDevices(json.putObject("devices"), coordinator.rounds().computations(job, number));
        }
        coordinator
                .rounds()
                .evaluation(job, number)
                .ifPresent(closed -> closed.metrics()
                        .forEach(json.putObject("evaluation")
                                .put("counted", closed.counted())
                                .put("weight", closed.weight())
                                .put("opened_at", closed.openedAt().toString())
                                .put("closed_at", closed.closedAt().toString())
                                .putObject("metrics")::put));
        return json;
    }

    private static void describeDevices(ObjectNode json, Rounds.Computations computations) {
        computations.codes().forEach(json.putObject("codes")::put);
        LongSummaryStatistics millis = computations.millis();
        if (millis.getCount() > 0) {
            json.putObject("seconds")
                    .put("min", (double) millis.getMin() / 1000)
                    .put("mean", millis.getAverage() / 1000)
                    .put("max", (double) millis.getMax() / 1000);
        }
    }

    private static void describeSeal(ObjectNode json, Phase.Seal seal, Manifest manifest) {
        json.put("counted", manifest.count()).put("weight", manifest.weight());
        manifest.metrics().forEach(json.putObject("metrics")::put);
        ArrayNode problems = json.putArray("problems");
        manifest.problems()
                .forEach(problem ->
                        problems.addObject().put("name", problem.client()).put("reason", problem.reason()));
        json.put("opened_at", seal.openedAt().toString())
                .put("sealed_at", seal.sealedAt().toString());
    }

    private Reply clients(Request request) {
        int sign = request.query("kind").equals(Optional.of("evaluate")) ? -1 : 1;
        Page<Rounds.Participant> page = coordinator
                .rounds()
                .participants(job(request), sign * request.pathNumber("round"), request.next(), request.limit());
        return Reply.ok(Views.page("clients", page.map(RoundRoutes::participant)));
    }

    private static ObjectNode participant(Rounds.Participant participant) {
        ObjectNode json = Views.standing(participant.standing())
                .put("name", participant.client())
                .put("attempt", participant.attempt())
                .put("since", participant.since().toString());
        DeviceNotes.Computation computation = participant.computation();
        if (computation != null) {
            json.put("code", computation.code())
                    .put(
                            "seconds",
                            computation.millis() == null
                                    ? null
                                    : Double.valueOf(computation.millis().doubleValue() / 1000));
        }
        return json;
    }

    /** A page is one group of the manifest. Links come one update at a time, since each may have a thousand parts. */
    private Reply updates(Request request) {
        int group = request.queryNumber("next").orElse(0);
        int linked = request.queryNumber("link").orElse(-1);
        Rounds.KeptGroup kept = coordinator.rounds().keptGroup(job(request), request.pathNumber("round"), group);
        List<ObjectNode> updates = new ArrayList<>();
        for (Manifest.Entry entry : kept.entries()) {
            CheckedUpdate update = entry.update();
            if (update == null) {
                continue;
            }
            List<PartedFile.Part> parts = update.file().parts();
            ObjectNode json = Views.object()
                    .put("client", entry.client())
                    .put("weight", entry.weight())
                    .put("delta", entry.delta())
                    .put("scale", entry.scale())
                    .put("norm", update.norm())
                    .put("size", update.file().size())
                    .put("data_start", update.dataStart());
            if (parts.size() == 1 || updates.size() == linked) {
                ArrayNode links = json.putArray("parts");
                parts.forEach(part -> links.addObject()
                        .put("offset", part.offset())
                        .put("length", part.length())
                        .put("url", request.absolute(coordinator.transfers().link(part.key()))));
            }
            updates.add(json);
        }
        return Reply.ok(Views.page(
                "updates", new Page<>(updates, group + 1 < kept.groups() ? String.valueOf(group + 1) : null)));
    }

    private Reply model(Request request) {
        Job job = job(request);
        Checkpoint checkpoint = coordinator.rounds().checkpoint(job, modelNumber(request, job));
        return Reply.ok(Views.checkpoint(
                request, coordinator.transfers(), job.ref(), checkpoint, job.keepsState(checkpoint.round())));
    }

    static int modelNumber(Request request, Job job) {
        return switch (request.path("round")) {
            case "latest" -> job.committed();
            case "best" ->
                Optional.ofNullable(job.progress().scores().best())
                        .orElseThrow(() -> RefusedException.notFound("job '" + job.name()
                                + "' has no best model: no evaluation has reported its evaluation.metric"))
                        .round();
            default -> request.pathNumber("round");
        };
    }
}
