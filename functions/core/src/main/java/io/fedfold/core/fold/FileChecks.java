package io.fedfold.core.fold;

import io.fedfold.core.file.Concatenation;
import io.fedfold.core.file.PartedFile;
import io.fedfold.core.store.BlobKeys;
import io.fedfold.core.store.BlobStore;
import io.fedfold.core.store.ByteSource;
import io.fedfold.core.store.RoundId;
import io.fedfold.tensor.Tensor;
import io.fedfold.tensor.TensorFormatException;
import io.fedfold.tensor.internal.FileDigest;
import io.fedfold.tensor.internal.Header;
import io.fedfold.tensor.internal.HeaderReader;
import io.fedfold.tensor.internal.HeaderWriter;
import io.fedfold.tensor.internal.Sha256;
import io.fedfold.tensor.internal.TensorInfo;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The streaming checks on files from outside. A fault in the content is a {@link TensorFormatException}. */
public final class FileChecks {
    private final BlobStore blobs;

    private record Scan(long dataStart, List<TensorMatch.Run> runs, List<TensorInfo> extras, double norm) {}

    public FileChecks(BlobStore blobs) {
        this.blobs = blobs;
    }

    /** Holds a job's first model to the rules for an update, which could otherwise never pass them. */
    public static Header checkModel(ByteSource file, FileDigest declared) throws IOException {
        return CrcChannel.read(file, declared, channel -> checkModel(channel, declared.size()));
    }

    public static Header checkModel(ReadableByteChannel channel, long size) throws IOException {
        Header header = readModelHeader(channel, size);
        ValueCheck values = new ValueCheck(channel, header, Expectations.MODEL);
        for (TensorInfo tensor : header.tensors()) {
            values.check(tensor, null);
        }
        return header;
    }

    public static Header readModelHeader(ReadableByteChannel channel, long size) throws IOException {
        Header header = HeaderReader.read(channel, size);
        if (header.dataBytes() == 0) {
            throw new TensorFormatException("the model holds no values");
        }
        return header;
    }

    /** For an update that is already in memory: the same names, shapes and dtypes as the model. */
    public static void requireSameTensors(Header model, Map<String, Tensor> update) {
        List<TensorInfo> tensors = update.entrySet().stream()
                .map(entry -> new TensorInfo(
                        entry.getKey(),
                        entry.getValue().dtype(),
                        entry.getValue().shape(),
                        0))
                .toList();
        TensorMatch.runs(model, new Header(tensors, Map.of(), 0), false);
    }

    public static void checkCrc(ByteSource file, FileDigest declared) throws IOException {
        CrcChannel.read(file, declared, channel -> declared);
    }

    /**
     * An update that stores its tensors in another order is copied into the model's. That cost then falls on its own
     * check, which can fail alone, and never on the fold that everyone waits for.
     */
    public CheckedUpdate checkUpdate(
            RoundId round, Model model, PartedFile upload, FileDigest declared, Expectations expected)
            throws IOException {
        ByteSource file = upload.source(blobs);
        Scan scan = CrcChannel.read(file, declared, channel -> scan(model, channel, declared.size(), expected));
        CheckedUpdate.Extras extras = scan.extras().stream().allMatch(tensor -> tensor.count() == 0)
                ? null
                : copyExtras(BlobKeys.extras(round, upload.stem()), file.from(scan.dataStart()), scan.extras());
        if (scan.runs().size() == 1) {
            return new CheckedUpdate(
                    upload, scan.dataStart() + scan.runs().get(0).updateOffset(), scan.norm(), extras, null);
        }
        PartedFile copy = new PartedFile(
                BlobKeys.reordered(round, upload.stem()),
                model.layout().header().dataBytes());
        copy.write(
                blobs,
                new Concatenation(scan.runs().stream()
                        .sorted(Comparator.comparingLong(TensorMatch.Run::modelOffset))
                        .map(run ->
                                new Concatenation.Piece(file.from(scan.dataStart() + run.updateOffset()), run.bytes()))
                        .toList()));
        return new CheckedUpdate(copy, 0, scan.norm(), extras, null);
    }

    private CheckedUpdate.Extras copyExtras(String stem, ByteSource data, List<TensorInfo> extras) throws IOException {
        HeaderWriter writer = new HeaderWriter();
        List<Concatenation.Piece> pieces = new ArrayList<>();
        extras.stream().sorted(Comparator.comparing(TensorInfo::name)).forEach(tensor -> {
            writer.add(tensor.name(), tensor.dtype(), tensor.shape());
            pieces.add(new Concatenation.Piece(data.from(tensor.offset()), tensor.bytes()));
        });
        ByteArrayOutputStream header = new ByteArrayOutputStream();
        writer.writeTo(Channels.newChannel(header));
        if (header.size() > HeaderReader.MAX_HEADER_BYTES) {
            throw new TensorFormatException(
                    "the names of the extra tensors take more than " + HeaderReader.MAX_HEADER_BYTES + " bytes");
        }
        pieces.add(0, new Concatenation.Piece(ByteSource.of(header.toByteArray()), header.size()));
        PartedFile copy = new PartedFile(
                stem, pieces.stream().mapToLong(Concatenation.Piece::length).sum());
        copy.write(blobs, new Concatenation(pieces));
        return new CheckedUpdate.Extras(copy, header.size(), ExtrasFold.schema(ByteSource.of(header.toByteArray())));
    }

    private static Scan scan(Model model, ReadableByteChannel channel, long size, Expectations expected)
            throws IOException {
        Header header = HeaderReader.read(channel, size);
        List<TensorMatch.Run> runs = TensorMatch.runs(model.layout().header(), header, expected.extras());
        ValueCheck values = new ValueCheck(channel, header, expected);
        Map<String, Double> squaresByName = new TreeMap<>();
        List<TensorInfo> extras = new ArrayList<>();
        for (TensorMatch.Run run : runs) {
            if (run.isExtra()) {
                extras.addAll(run.tensors());
                values.check(run.tensors().get(0), null);
                continue;
            }
            try (ReadableByteChannel base = model.data().open(run.modelOffset(), run.bytes())) {
                for (TensorInfo tensor : run.tensors()) {
                    squaresByName.put(tensor.name(), values.check(tensor, base));
                }
            }
        }
        return new Scan(
                header.dataStart(),
                runs.stream().filter(run -> !run.isExtra()).toList(),
                extras,
                Math.sqrt(squaresByName.values().stream().reduce(0.0, Double::sum)));
    }

    public static void checkSha256(ByteSource file, FileDigest declared, String expected) throws IOException {
        String actual = CrcChannel.read(file, declared, Sha256::hex);
        if (!actual.equals(expected)) {
            throw new TensorFormatException("expected sha256 " + expected + ", found " + actual);
        }
    }
}
