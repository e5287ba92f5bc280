package io.fedfold.client.internal;

import io.fedfold.client.FedfoldException;
import io.fedfold.tensor.internal.ByteChannels;
import io.fedfold.tensor.internal.FileDigest;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.function.Supplier;
import okhttp3.Request;

/** Fetches a file range by range, renewing its URL when that expires. */
public final class Downloader {
    public static final int RANGE_BYTES = 4 << 20;

    private final Http http;
    private final Supplier<URI> renew;
    private URI url;

    public Downloader(Http http, URI url, Supplier<URI> renew) {
        this.http = http;
        this.url = url;
        this.renew = renew;
    }

    /** For a file that {@code link} names afresh each time. */
    public static void download(Http http, Supplier<RemoteFile> link, Path target) throws IOException {
        RemoteFile file = link.get();
        new Downloader(http, file.url(), () -> link.get().url()).download(file.digest(), target);
    }

    /** S3 answers 403 when a URL has expired, and 400 when the credentials that signed it have. */
    static boolean mayHaveExpired(int status) {
        return status == 403 || status == 400;
    }

    /** Goes on from what an earlier try left beside {@code target}, which appears only when whole and checked. */
    public void download(FileDigest expected, Path target) throws IOException {
        Path partial =
                target.resolveSibling(target.getFileName() + "." + expected.size() + "-" + expected.crc32() + ".part");
        boolean resumed = Files.exists(partial);
        try (FileChannel file = FileChannel.open(partial, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            for (long offset = file.size(); offset < expected.size(); offset = file.size()) {
                ByteChannels.writeAt(file, offset, ByteBuffer.wrap(read(offset, (int)
                        Math.min(RANGE_BYTES, expected.size() - offset))));
                http.meter().moved("downloading", file.size(), expected.size());
            }
        }
        FileDigest actual = FileDigest.of(partial);
        if (actual.equals(expected)) {
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
            return;
        }
        Files.delete(partial);
        if (!resumed) {
            throw new FedfoldException(
                    0,
                    "the download is damaged: expected crc32 " + expected.crc32() + ", found " + actual.crc32(),
                    null);
        }
        download(expected, target);
    }

    public synchronized byte[] read(long offset, int length) {
        Answer response = get(offset, length);
        if (mayHaveExpired(response.status()) || response.status() == 404) {
            url = renew.get();
            response = get(offset, length);
        }
        if (!response.isSuccess()) {
            throw response.refusal();
        }
        if (response.body().length != length) {
            throw new FedfoldException(
                    response.status(),
                    "asked for " + length + " bytes and got " + response.body().length
                            + "; is a proxy dropping the Range header?",
                    null);
        }
        return response.body();
    }

    private Answer get(long offset, int length) {
        return http.send(new Request.Builder()
                .url(url.toString())
                .header("Range", "bytes=" + offset + "-" + (offset + length - 1))
                .build());
    }
}
