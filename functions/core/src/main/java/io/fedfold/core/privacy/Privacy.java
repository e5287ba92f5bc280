package io.fedfold.core.privacy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fedfold.core.input.Fields;
import io.fedfold.core.input.RefusedException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A job's client-level differential privacy. Without {@code maxEpsilon} it is reported and not limited. */
public record Privacy(
        double clipNorm,
        double noiseMultiplier,
        double delta,
        @Nullable Double maxEpsilon) {
    public static Optional<Privacy> read(Fields job) {
        Fields fields = job.object("privacy", List.of("clip_norm", "noise_multiplier", "delta", "max_epsilon"));
        Optional<Privacy> read = job.node("privacy")
                .map(present -> new Privacy(
                        fields.require("clip_norm", key -> fields.number(key, 1e-30, 1e30)),
                                fields.require("noise_multiplier", key -> fields.number(key, 1e-6, 1e6)),
                        fields.number("delta", 1e-30, 0.1).orElse(1e-5),
                                fields.number("max_epsilon", 0, Double.MAX_VALUE)
                                        .orElse(null)));
        read.filter(privacy -> !privacy.affords(1)).ifPresent(privacy -> {
            throw RefusedException.invalid("privacy: one round costs an epsilon of " + privacy.epsilon(1)
                    + ", which is above max_epsilon; raise noise_multiplier");
        });
        return read;
    }

    public void writeTo(ObjectNode job) {
        job.putObject("privacy")
                .put("clip_norm", clipNorm)
                .put("noise_multiplier", noiseMultiplier)
                .put("delta", delta)
                .put("max_epsilon", maxEpsilon);
    }

    /** For a client that has counted in this many rounds. */
    public double epsilon(int releases) {
        return Accountant.epsilon(releases, noiseMultiplier, delta);
    }

    public boolean affords(int releases) {
        return maxEpsilon == null || epsilon(releases) <= maxEpsilon;
    }

    /** How many more rounds a client can count in after {@code spent}, up to {@code most}. */
    public int affordable(int spent, int most) {
        int paid = 0;
        for (int stride = Integer.highestOneBit(most); stride > 0; stride /= 2) {
            paid += paid + stride <= most && affords(spent + paid + stride) ? stride : 0;
        }
        return paid;
    }

    /** For the mean of {@code updates} clipped changes. */
    public Noise noise(String seed, long updates) {
        return new Noise(seed, noiseMultiplier * clipNorm / (double) updates);
    }

    /** How many of these releases cost at least as much as {@code releases} of another's. */
    public int equivalent(int releases, Privacy other) {
        return (int) Math.min(1e9, Math.ceil(releases * Math.pow(noiseMultiplier / other.noiseMultiplier, 2)));
    }
}
