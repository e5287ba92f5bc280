package io.fedfold.core.round;

import static java.util.Objects.requireNonNull;

import io.fedfold.core.file.Spool;
import io.fedfold.core.fold.ExtrasFold;
import io.fedfold.core.fold.Folder;
import io.fedfold.core.fold.Input;
import io.fedfold.core.fold.Layout;
import io.fedfold.core.fold.Manifest;
import io.fedfold.core.fold.Manifests;
import io.fedfold.core.fold.Model;
import io.fedfold.core.fold.Plan;
import io.fedfold.core.fold.RobustFold;
import io.fedfold.core.fold.Stage;
import io.fedfold.core.fold.Step;
import io.fedfold.core.fold.Terms;
import io.fedfold.core.fold.Tuning;
import io.fedfold.core.job.Job;
import io.fedfold.core.job.Phase;
import io.fedfold.core.message.Workbench;
import io.fedfold.core.privacy.Ledger;
import io.fedfold.core.privacy.Privacy;
import io.fedfold.core.store.BlobKeys;
import io.fedfold.core.store.BlobKeys.Artifact;
import io.fedfold.core.store.BlobStore;
import io.fedfold.core.store.ByteSource;
import io.fedfold.core.store.RoundId;
import io.fedfold.core.strategy.OrderStatistic;
import io.fedfold.core.strategy.Scaffold;
import io.fedfold.core.strategy.Selection;
import io.fedfold.core.strategy.Strategy;
import io.fedfold.tensor.internal.FileDigest;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Computes and stores the tiles of one sealed round that read its updates. */
final class RoundTiles {
    private final Workbench bench;
    private final BlobStore blobs;
    private final Job job;
    private final RoundId round;
    private final Phase.Seal seal;
    private final Plan plan;
    private final Strategy strategy;
    private final Tuning tuning;
    private final Spool.Allocator spools;
    private final Manifest manifest;
    private final Predicate<String> isBuffer;

    RoundTiles(Workbench bench, Job job, Phase.Seal seal, Strategy strategy, Tuning tuning, Spool.Allocator spools) {
        this.bench = bench;
        this.job = job;
        this.seal = seal;
        this.strategy = strategy;
        this.tuning = tuning;
        this.spools = spools;
        blobs = bench.blobs();
        round = job.roundId();
        plan = seal.plan();
        isBuffer = job.spec().rules().isBuffer();
        manifest = new Manifests(blobs).root(round, seal.manifest());
    }

    private List<Manifest.Entry> group(int index) {
        return new Manifests(blobs).group(round, manifest, index);
    }

    private Stream<Manifest.Entry> entries() {
        return IntStream.range(0, manifest.groups().size()).boxed().flatMap(index -> group(index).stream());
    }

    private Terms updates() {
        return new Terms(
                manifest.groups().size(),
                index -> group(index).stream()
                        .flatMap(entry -> entry.input(blobs, isBuffer).stream())
                        .toList());
    }

    private Model model() throws IOException {
        return job.checkpoint().openModel(blobs, job.ref());
    }

    private RobustFold robust(Model model) {
        return new RobustFold(model, updates(), manifest.updates(), spools);
    }

    private ByteSource previous(Artifact artifact, FileDigest file) {
        return blobs.source(BlobKeys.published(job.ref().round(job.committed()), artifact, file));
    }

    private FileDigest store(Function<FileDigest, String> key, Spool content) throws IOException {
        FileDigest digest = content.digest();
        blobs.put(key.apply(digest), content.size(), content);
        return digest;
    }

    /** Every mark is made before the commit, so the next round's sealer cannot take an update again. */
    Tiles.Done markCounted() {
        Participations participations = new Participations(bench.records());
        entries()
                .forEach(entry -> participations.amend(
                        job,
                        new AssignmentId(
                                job.ref(), round.number() - entry.staleness(), entry.client(), entry.attempt()),
                        attempt -> attempt.counted(round.number())));
        return Tiles.Done.of(0);
    }

    /** A round that brings none keeps the last ones, which clients will still ask for. */
    Tiles.Done foldExtras() throws IOException {
        FileDigest last = job.checkpoint().extras();
        Model before = last == null ? null : Model.open(previous(Artifact.EXTRAS, last), last.size(), last.size());
        Optional<Spool> next = new ExtrasFold(blobs, tuning, spools, strategy instanceof Scaffold)
                .fold(manifest.groups().size(), this::group, before);
        if (next.isPresent()) {
            return Tiles.Done.of(
                    0, store(digest -> BlobKeys.published(round, Artifact.EXTRAS, digest), next.get()), null);
        }
        if (last != null) {
            blobs.put(BlobKeys.published(round, Artifact.EXTRAS, last), last.size(), previous(Artifact.EXTRAS, last));
        }
        return Tiles.Done.of(0, last, null);
    }

    Tiles.Done chargePrivacy() throws IOException {
        Ledger last = job.checkpoint().ledger();
        Ledger.Written next = Ledger.charge(
                last == null ? ByteSource.of(new byte[0]) : previous(Artifact.LEDGER, last.file()),
                last == null ? 0 : last.file().size(),
                () -> entries().filter(entry -> entry.update() != null).map(Manifest.Entry::client),
                spools);
        return new Tiles.Done(
                0,
                null,
                null,
                new Ledger(
                        store(digest -> BlobKeys.published(round, Artifact.LEDGER, digest), next.content()),
                        next.most()),
                null);
    }

    Tiles.Done measureDistances(int index) throws IOException {
        byte[] distances = robust(model()).distances(index);
        blobs.put(BlobKeys.distances(round, index), distances.length, ByteSource.of(distances));
        return Tiles.Done.of(index);
    }

    Tiles.Done select() throws IOException {
        return new Tiles.Done(
                0,
                null,
                null,
                null,
                robust(model()).select((Selection) strategy, tile -> blobs.source(BlobKeys.distances(round, tile))));
    }

    /** One group over a range or, for an order statistic, every group over a piece of a range. */
    Tiles.Done sum(int index) throws IOException {
        Model model = model();
        int part = index % plan.groups();
        Layout.Range range = plan.range(model.layout(), index / plan.groups());
        Spool sum = strategy instanceof OrderStatistic statistic
                ? robust(model).statistic(statistic, plan.piece(model.layout(), range, part))
                : new Folder(model, tuning, spools)
                        .partialSum(range, updates().batch().apply(part), strategy.reduction());
        if (sum.size() > 0) {
            blobs.put(BlobKeys.partialSum(round, index / plan.groups(), part), sum.size(), sum);
        }
        return Tiles.Done.of(index);
    }

    /** Empty if the round turns out to have closed. */
    Optional<Tiles.Done> finishRange(int index) throws IOException {
        Model model = model();
        Layout.Range range = plan.range(model.layout(), index);
        IntFunction<ByteSource> sums = part -> blobs.source(BlobKeys.partialSum(round, index, part));
        Terms terms = plan.partialSums()
                ? Terms.ofPartialSums(plan.groups(), part -> Input.sum(sums.apply(part), range))
                : updates();
        long weight = manifest.weight();
        if (weight == 0) {
            terms = Terms.unchanged(model);
        } else if (strategy instanceof OrderStatistic statistic) {
            terms = Terms.of(List.of(Input.sum(
                    plan.partialSums()
                            ? plan.joinPieces(model.layout(), range, sums)
                            : robust(model).statistic(statistic, range),
                    range)));
            weight = 1;
        } else if (strategy instanceof Selection) {
            Optional<List<Integer>> selected =
                    new Tiles(bench.records()).find(round, Stage.SELECTION, 0).map(Tiles.Done::selected);
            if (selected.isEmpty()) {
                return Optional.empty();
            }
            terms = terms.keeping(selected.get());
            weight = terms.weight();
        }
        Privacy privacy = job.spec().privacy();
        ByteSource state = job.checkpoint().stateSource(blobs, job.ref());
        Step step = manifest.weight() == 0
                ? Step.none(strategy, state)
                : new Step(
                        job.step(round.number()),
                        weight,
                        strategy,
                        state,
                        isBuffer,
                        privacy == null ? null : privacy.noise(requireNonNull(seal.noiseSeed()), weight));
        Folder.Segment segment = new Folder(model, tuning, spools).segment(range, terms, step);
        return Optional.of(Tiles.Done.of(
                index,
                store(key(Artifact.MODEL, index), segment.model()),
                segment.state().size() == 0 ? null : store(key(Artifact.STATE, index), segment.state())));
    }

    /** A model of one range goes straight to its final key. */
    private Function<FileDigest, String> key(Artifact artifact, int range) {
        return digest -> plan.ranges() == 1
                ? BlobKeys.published(round, artifact, digest)
                : BlobKeys.segment(round, artifact, range, digest);
    }
}
