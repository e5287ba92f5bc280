package io.fedfold.client.internal;

import com.fasterxml.jackson.databind.JsonNode;
import io.fedfold.client.FedfoldException;
import io.fedfold.tensor.internal.Buffers;
import io.fedfold.tensor.internal.ByteChannels;
import io.fedfold.tensor.internal.FileDigest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Path;
import okhttp3.MediaType;
import okhttp3.Request;
import okhttp3.RequestBody;
import okio.BufferedSink;
import org.jspecify.annotations.Nullable;

/** Sends the parts of a file that the service does not have yet. */
public final class Uploader {
    private static final int MAX_FRUITLESS_TRIES = 3;

    private Uploader() {}

    /** {@code path} is the API's upload route, which is asked again whenever its URLs have expired. */
    public static void upload(Api api, String path, Path file, FileDigest digest) {
        for (int fruitless = 0; ; ) {
            JsonNode parts = api.post(path, Api.file(digest)).path("parts");
            try {
                for (JsonNode part : parts) {
                    put(api.http(), file, part);
                    fruitless = 0;
                    api.http()
                            .meter()
                            .moved(
                                    "uploading",
                                    part.path("offset").asLong()
                                            + part.path("length").asLong(),
                                    digest.size());
                }
                return;
            } catch (FedfoldException e) {
                if (!Downloader.mayHaveExpired(e.status()) || ++fruitless == MAX_FRUITLESS_TRIES) {
                    throw e;
                }
            }
        }
    }

    static void put(Http http, Path file, JsonNode part) {
        Request.Builder request = new Request.Builder()
                .url(part.path("url").asText())
                .put(new Slice(
                        file, part.path("offset").asLong(), part.path("length").asLong()));
        part.path("headers").forEachEntry((name, value) -> request.header(name, value.asText()));
        Answer answer = http.send(request.build());
        if (!answer.isSuccess() && answer.status() != 412) {
            throw answer.refusal();
        }
    }

    private static final class Slice extends RequestBody {
        private final Path file;
        private final long offset;
        private final long length;

        Slice(Path file, long offset, long length) {
            this.file = file;
            this.offset = offset;
            this.length = length;
        }

        @Override
        public @Nullable MediaType contentType() {
            return null;
        }

        @Override
        public long contentLength() {
            return length;
        }

        @Override
        public void writeTo(BufferedSink sink) throws IOException {
            ByteBuffer buffer = ByteBuffer.allocate((int) Math.min(length, 1 << 16));
            try (ReadableByteChannel bytes = open()) {
                while (bytes.read(Buffers.clear(buffer)) >= 0) {
                    sink.write(buffer.array(), 0, buffer.position());
                }
            }
        }

        /** Unchecked, so that a missing file is not retried as an outage. */
        private ReadableByteChannel open() {
            try {
                return ByteChannels.slice(file, offset, length);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
