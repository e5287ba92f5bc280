package io.fedfold.core.fold;

import io.fedfold.core.file.Concatenation;
import io.fedfold.core.file.PartedFile;
import io.fedfold.core.store.BlobKeys;
import io.fedfold.core.store.BlobStore;
import io.fedfold.core.store.ByteSource;
import io.fedfold.core.store.RoundId;
import io.fedfold.tensor.TensorFormatException;
import io.fedfold.tensor.internal.FileDigest;
import io.fedfold.tensor.internal.HeaderReader;
import io.fedfold.tensor.internal.HeaderWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Checks an update, and copies what a fold could not read in place: its extra tensors, and all of it if its tensors come in
 * another order. That cost then falls on its own check, which can fail alone, and never on the fold that everyone waits for.
 */
public final class UpdateCheck {
    private final BlobStore blobs;
    private final RoundId round;
    private final PartedFile upload;
    private final FileDigest declared;
    private final FileScan scan;

    private record Copy(PartedFile file, Concatenation content) {
        Copy(String stem, List<Concatenation.Piece> pieces) {
            this(
                    new PartedFile(
                            stem,
                            pieces.stream()
                                    .mapToLong(Concatenation.Piece::length)
                                    .sum()),
                    new Concatenation(pieces));
        }
    }

    public UpdateCheck(
            BlobStore blobs,
            RoundId round,
            Model model,
            PartedFile upload,
            FileDigest declared,
            Expectations expected) {
        this.blobs = blobs;
        this.round = round;
        this.upload = upload;
        this.declared = declared;
        scan = new FileScan(upload.source(blobs), upload.size(), model, expected);
    }

    public Finding check(Share share) throws IOException {
        Finding finding = scan.scan(share);
        if (finding.problem() == null) {
            for (Copy copy :
                    Stream.concat(reordered().stream(), extras().stream()).toList()) {
                copy.file().write(blobs, copy.content(), share.of(copy.file().parts()));
            }
        }
        return finding;
    }

    /** Takes the findings of all shares, in order. Throws {@link TensorFormatException} for the first fault. */
    public CheckedUpdate conclude(List<Finding> findings) throws IOException {
        double norm = Finding.conclude(findings, declared);
        Copy extras = extras().orElse(null);
        CheckedUpdate.Extras described = extras == null
                ? null
                : new CheckedUpdate.Extras(
                        extras.file(), extras.content().pieces().get(0).length(), ExtrasFold.schema(extras.content()));
        Optional<Copy> copy = reordered();
        return copy.isPresent()
                ? new CheckedUpdate(copy.get().file(), 0, norm, described, null)
                : new CheckedUpdate(
                        upload, scan.header().dataStart() + runs(false).get(0).updateOffset(), norm, described, null);
    }

    private List<TensorMatch.Run> runs(boolean extra) throws IOException {
        return scan.contents().runs().stream()
                .filter(run -> run.isExtra() == extra)
                .toList();
    }

    private List<Concatenation.Piece> pieces(Stream<TensorMatch.Run> runs) throws IOException {
        ByteSource data = upload.source(blobs).from(scan.header().dataStart());
        return runs.map(run -> new Concatenation.Piece(data.from(run.updateOffset()), run.bytes()))
                .toList();
    }

    private Optional<Copy> reordered() throws IOException {
        List<TensorMatch.Run> runs = runs(false);
        return runs.size() == 1
                ? Optional.empty()
                : Optional.of(new Copy(
                        BlobKeys.reordered(round, upload.stem()),
                        pieces(runs.stream().sorted(Comparator.comparingLong(TensorMatch.Run::modelOffset)))));
    }

    private Optional<Copy> extras() throws IOException {
        List<TensorMatch.Run> runs = runs(true).stream()
                .sorted(Comparator.comparing(run -> run.tensors().get(0).name()))
                .toList();
        if (runs.stream().allMatch(run -> run.bytes() == 0)) {
            return Optional.empty();
        }
        HeaderWriter writer = new HeaderWriter();
        runs.stream()
                .map(run -> run.tensors().get(0))
                .forEach(tensor -> writer.add(tensor.name(), tensor.dtype(), tensor.shape()));
        ByteArrayOutputStream header = new ByteArrayOutputStream();
        writer.writeTo(Channels.newChannel(header));
        if (header.size() > HeaderReader.MAX_HEADER_BYTES) {
            throw new TensorFormatException(
                    "the names of the extra tensors take more than " + HeaderReader.MAX_HEADER_BYTES + " bytes");
        }
        List<Concatenation.Piece> pieces = new ArrayList<>(pieces(runs.stream()));
        pieces.add(0, new Concatenation.Piece(ByteSource.of(header.toByteArray()), header.size()));
        return Optional.of(new Copy(BlobKeys.extras(round, upload.stem()), pieces));
    }
}
