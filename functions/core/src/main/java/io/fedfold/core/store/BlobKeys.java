package io.fedfold.core.store;

import io.fedfold.tensor.internal.FileDigest;
import io.fedfold.tensor.internal.Sha256;
import java.util.List;
import java.util.stream.Stream;

/** Every key in the blob store. The first segment is what IAM policies grant by. */
public final class BlobKeys {
    private BlobKeys() {}

    public static List<String> everythingOf(String run) {
        return Stream.of("uploads/", "work/", "manifests/", "models/", "attachments/")
                .map(area -> area + run + "/")
                .toList();
    }

    public static String uploads(RoundId round) {
        return "uploads/" + round.path() + "/";
    }

    /** The stem of an upload's parts. A different file never meets the parts of an earlier one. */
    public static String initialUpload(RoundId round, FileDigest file) {
        return uploads(round) + "initial-" + name(file);
    }

    /** Hashing spreads S3's load, and keeps names that differ by case apart on any file system. */
    public static String update(RoundId round, String client, int attempt, FileDigest file) {
        return uploads(round) + Sha256.hex(client).substring(0, 32) + "-" + attempt + "-" + name(file);
    }

    public static String work(RoundId round) {
        return "work/" + round.path() + "/";
    }

    /** The stem of an update's copy in the model's tensor order. */
    public static String reordered(RoundId round, String uploadStem) {
        return work(round) + "reordered-" + uploadStem.substring(uploads(round).length());
    }

    public static String extras(RoundId round, String uploadStem) {
        return work(round) + "extras-" + uploadStem.substring(uploads(round).length());
    }

    public static String distances(RoundId round, int tile) {
        return work(round) + "distances-" + tile;
    }

    public static String partialSum(RoundId round, int range, int group) {
        return work(round) + "sum-" + range + "-" + group;
    }

    public static String segment(RoundId round, Artifact artifact, int range, FileDigest file) {
        return work(round) + "segment-" + range + "-" + name(file) + artifact.suffix;
    }

    public static String manifests(RoundId round) {
        return "manifests/" + round.path() + "/";
    }

    public static String manifest(RoundId round, String sha256) {
        return manifests(round) + sha256 + ".json";
    }

    public static String published(String run) {
        return "models/" + run + "/";
    }

    public static String published(RoundId round) {
        return published(round.run()) + round.number() + "/";
    }

    /** The digest is part of the key, so a record can never point at bytes other than those it describes. */
    public static String published(RoundId round, Artifact artifact, FileDigest file) {
        return published(round) + name(file) + artifact.suffix;
    }

    /** A model's copy in another format, which goes when the model does. */
    public static String converted(RoundId round, FileDigest model, String format) {
        return published(round) + name(model) + "." + format;
    }

    public static String attachment(String run, String name, FileDigest file) {
        return "attachments/" + run + "/" + Sha256.hex(name).substring(0, 32) + "-" + name(file);
    }

    /** What one key's holder uploads to try its network. */
    public static String probe(String keyHash) {
        return "probes/" + Sha256.hex(keyHash).substring(0, 32);
    }

    private static String name(FileDigest file) {
        return file.size() + "-" + file.crc32();
    }

    /** What a round produces. */
    public enum Artifact {
        MODEL(".safetensors"),
        STATE(".state"),
        EXTRAS(".extras"),
        LEDGER(".ledger");

        private final String suffix;

        Artifact(String suffix) {
            this.suffix = suffix;
        }

        public boolean names(String key) {
            return key.endsWith(suffix);
        }
    }
}
