package io.fedfold.core.fold;

import io.fedfold.core.store.ByteSource;
import io.fedfold.tensor.TensorFormatException;
import io.fedfold.tensor.internal.FileDigest;
import io.fedfold.tensor.internal.Sha256;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the check of one share of a file came to.
 *
 * @param bytes the digest of those that it read
 * @param squares the exact sum of their squared changes
 */
public record Finding(
        FileDigest bytes, String squares, @Nullable String problem) {
    /** Takes the findings of all shares in order. Throws for the file's first fault, or returns the norm of its change. */
    public static double conclude(List<Finding> all, FileDigest declared) {
        // Damage in transit shows up as all sorts of faults, and is the cause worth naming.
        CrcChannel.requireCrc(all.stream().map(Finding::bytes).reduce(FileDigest.EMPTY, FileDigest::append), declared);
        ExactSum total = new ExactSum();
        for (Finding finding : all) {
            if (finding.problem() != null) {
                throw new TensorFormatException(finding.problem());
            }
            total.add(finding.squares());
        }
        return total.squareRoot();
    }

    /** For a share of a file that holds no tensors. */
    public static Finding ofBytes(ByteSource file, long size, Share share) throws IOException {
        long from = share.start(size);
        return CrcChannel.examine(file, from, share.next().start(size) - from, (channel, squares) -> {});
    }

    /** For a whole file that must have this hash. */
    public static Finding ofHash(ByteSource file, long size, String sha256) throws IOException {
        return CrcChannel.examine(file, 0, size, (channel, squares) -> {
            String actual = Sha256.hex(channel);
            if (!actual.equals(sha256)) {
                throw new TensorFormatException("expected sha256 " + sha256 + ", found " + actual);
            }
        });
    }
}
