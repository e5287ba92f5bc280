package io.fedfold.core.fold;

import io.fedfold.core.input.Excerpts;
import io.fedfold.core.store.ByteSource;
import io.fedfold.tensor.TensorFormatException;
import io.fedfold.tensor.internal.FileDigest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.util.zip.CRC32;

/** Takes the CRC of a range of a file while its content is examined. */
final class CrcChannel implements ReadableByteChannel {
    private final ReadableByteChannel source;
    private final CRC32 crc = new CRC32();

    /** Throws {@link TensorFormatException} for a fault in the content. It need not read to the end. */
    @FunctionalInterface
    interface Examiner {
        void examine(ReadableByteChannel range, ExactSum squares) throws IOException;
    }

    private CrcChannel(ReadableByteChannel source) {
        this.source = source;
    }

    static Finding examine(ByteSource file, long offset, long length, Examiner examiner) throws IOException {
        ExactSum squares = new ExactSum();
        try (CrcChannel channel =
                new CrcChannel((length == 0 ? ByteSource.of(new byte[0]).from(-offset) : file).open(offset, length))) {
            String problem = null;
            try {
                examiner.examine(channel, squares);
            } catch (TensorFormatException e) {
                problem = Excerpts.of(e.getMessage());
            }
            ByteBuffer rest = ByteBuffer.allocate(1 << 13);
            while (channel.read(rest) >= 0) {
                rest.clear();
            }
            return new Finding(new FileDigest(length, channel.crc.getValue()), squares.encoded(), problem);
        }
    }

    static void requireCrc(FileDigest found, FileDigest declared) {
        if (!found.equals(declared)) {
            throw new TensorFormatException("the uploaded bytes fail their CRC-32: expected crc32 " + declared.crc32()
                    + ", found " + found.crc32());
        }
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        int start = into.position();
        int read = source.read(into);
        if (read > 0) {
            crc.update(into.slice(start, read));
        }
        return read;
    }

    @Override
    public boolean isOpen() {
        return source.isOpen();
    }

    @Override
    public void close() throws IOException {
        source.close();
    }
}
