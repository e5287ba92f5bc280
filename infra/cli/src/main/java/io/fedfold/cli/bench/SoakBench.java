package io.fedfold.cli.bench;

import com.sun.management.UnixOperatingSystemMXBean;
import io.fedfold.client.internal.Http;
import io.fedfold.core.access.Keys;
import io.fedfold.handlers.log.JsonLog;
import io.fedfold.local.LocalDeployment;
import io.fedfold.local.host.Endpoint;
import io.fedfold.local.store.DataFolder;
import io.fedfold.tensor.DType;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What a deployment in this process holds on to as rounds and jobs go by. */
record SoakBench(Trial trial) {
    /** The growth that still counts as none. */
    private static final double FLAT = 1.1;

    private static final String ADMIN_KEY = Keys.draw(new SecureRandom());

    /** {@code disk} leaves out SQLite's write-ahead logs, which are reused once they reach 4 MB. */
    private record Held(double heap, double files, double disk) {}

    @FunctionalInterface
    private interface Scenario {
        void run(String url, Driver.Update update) throws IOException;
    }

    private void deployed(long modelBytes, Scenario scenario) throws IOException {
        try (DataFolder data = DataFolder.open(trial.folder().resolve("data"));
                LocalDeployment deployment = LocalDeployment.inFolder(
                        data,
                        Endpoint.loopback(),
                        ADMIN_KEY,
                        new JsonLog(line -> {}, InstantSource.system(), false, null))) {
            scenario.run(
                    deployment.host().url().toString(),
                    Driver.Update.of(new Synthetic(DType.F32, modelBytes)
                            .write(0, trial.folder().resolve("update"))));
        }
        Jvm.peakMemory(ProcessHandle.current().pid()).ifPresent(trial::report);
    }

    void manyRounds() throws IOException {
        int rounds = (int) trial.scaled(500);
        deployed(1_000_000, (url, update) -> {
            Driver few = prepare(url, "few", rounds + 1, 3, update);
            play(few, rounds / 5, 3, update);
            Held early = held();
            play(few, rounds - rounds / 5, 3, update);
            Held late = held();
            compare("after " + rounds + " rounds of 3 x 1 MB", late, "after " + rounds / 5, early);
            play(prepare(url, "more", rounds, 30, update), 1 + rounds / 50, 30, update);
            trial.report(Figure.of("live heap after rounds of 30 clients", held().heap(), "MB")
                    .beside("3 clients", late.heap())
                    .atMost(FLAT * late.heap()));
        });
    }

    void manyJobs() throws IOException {
        int jobs = (int) trial.scaled(50);
        int rounds = 10;
        deployed(100_000, (url, update) -> {
            List<Driver> drivers = new ArrayList<>();
            for (int job = 0; job < jobs; job++) {
                drivers.add(prepare(url, "job-" + job, 3 * rounds + 1, 2, update));
            }
            Driver.inParallel(jobs, job -> play(drivers.get(job), rounds, 2, update));
            Held early = held();
            DoubleSummaryStatistics times =
                    Driver.inParallel(jobs, job -> play(drivers.get(job), 2 * rounds, 2, update)).stream()
                            .mapToDouble(seconds -> seconds)
                            .summaryStatistics();
            trial.report(Figure.of(
                            "the slowest of " + jobs + " jobs at once, for " + 2 * rounds + " rounds",
                            times.getMax(),
                            "s")
                    .beside("the fastest", times.getMin())
                    .atMost(2 * times.getMin()));
            compare("after " + 3 * rounds + " rounds of each", held(), "after " + rounds, early);
        });
    }

    private static Driver prepare(String url, String job, int rounds, int sites, Driver.Update update)
            throws IOException {
        Driver driver = Driver.of(url, ADMIN_KEY, job);
        driver.start(rounds, sites, update.file());
        IntStream.range(0, sites).forEach(driver::enrol);
        return driver;
    }

    /** Returns the seconds until the round after these has opened. */
    private static double play(Driver driver, int rounds, int sites, Driver.Update update) {
        long start = System.nanoTime();
        for (int turn = 0; turn < rounds * sites; turn++) {
            driver.upload(turn % sites, driver.take(turn % sites), update).run();
        }
        driver.take(0);
        return Figure.secondsSince(start);
    }

    private void compare(String when, Held now, String earlier, Held then) {
        trial.report(Figure.of("live heap " + when, now.heap(), "MB")
                .beside(earlier, then.heap())
                .atMost(FLAT * then.heap()));
        trial.report(Figure.of("open descriptors", now.files(), "files")
                .beside(earlier, then.files())
                .atMost(FLAT * then.files()));
        trial.report(Figure.of("data folder", now.disk(), "MB")
                .beside(earlier, then.disk())
                .atMost(FLAT * then.disk()));
    }

    private Held held() throws IOException {
        double disk = diskMegabytes();
        // Clean-up follows a round in the background.
        for (double before = Double.NaN; disk != before; disk = diskMegabytes()) {
            before = disk;
            Http.sleep(Duration.ofMillis(500));
        }
        ManagementFactory.getMemoryMXBean().gc();
        return new Held(
                (double) ManagementFactory.getMemoryMXBean()
                                .getHeapMemoryUsage()
                                .getUsed()
                        / 1e6,
                ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                        ? (double) unix.getOpenFileDescriptorCount()
                        : Double.NaN,
                disk);
    }

    private double diskMegabytes() {
        return (double) bytes(trial.folder().resolve("data").toFile()) / 1e6;
    }

    /** A file that goes meanwhile counts for nothing. */
    private static long bytes(File file) {
        File[] children = file.listFiles();
        return children != null
                ? Stream.of(children).mapToLong(SoakBench::bytes).sum()
                : file.getName().endsWith("-wal") ? 0 : file.length();
    }
}
