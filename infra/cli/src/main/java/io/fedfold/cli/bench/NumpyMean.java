package io.fedfold.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What a streaming mean in NumPy takes over the F32 files of a folder: the best of three runs, without Python's start. */
record NumpyMean(double seconds, double cpuSeconds, double peakMegabytes) {
    static final String NAME = "NumPy";

    /** Empty without a {@code python3} that has NumPy. */
    static Optional<NumpyMean> of(Path files) throws IOException, InterruptedException {
        String script;
        try (InputStream source = requireNonNull(NumpyMean.class.getResourceAsStream("mean.py"))) {
            script = new String(source.readAllBytes(), UTF_8);
        }
        List<NumpyMean> runs = new ArrayList<>();
        for (int run = 0; run < 3; run++) {
            run(script, files).ifPresent(runs::add);
        }
        return runs.stream().min(Comparator.comparingDouble(NumpyMean::seconds));
    }

    private static Optional<NumpyMean> run(String script, Path files) throws InterruptedException {
        try {
            Process python = new ProcessBuilder("python3", "-c", script, files.toString())
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            String[] words = new String(python.getInputStream().readAllBytes(), UTF_8)
                    .strip()
                    .split(" ", -1);
            return python.waitFor() != 0
                    ? Optional.empty()
                    : Optional.of(new NumpyMean(
                            Double.parseDouble(words[0]),
                            Double.parseDouble(words[1]),
                            Double.parseDouble(words[2]) / 1e6));
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
