package io.fedfold.tensor.internal;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;

/** Whole reads and writes on channels, which may otherwise move fewer bytes than asked. */
public final class ByteChannels {
    private ByteChannels() {}

    public static void readFully(ReadableByteChannel channel, ByteBuffer buffer) throws IOException {
        while (buffer.hasRemaining()) {
            if (channel.read(buffer) < 0) {
                throw new EOFException("the stream ended " + buffer.remaining() + " bytes early");
            }
        }
    }

    public static void writeFully(WritableByteChannel channel, ByteBuffer buffer) throws IOException {
        while (buffer.hasRemaining()) {
            channel.write(buffer);
        }
    }

    /** Fills a whole buffer, from its start, with the file's bytes at {@code position}. */
    public static void readAt(FileChannel file, long position, ByteBuffer buffer) throws IOException {
        while (buffer.hasRemaining()) {
            if (file.read(buffer, position + buffer.position()) < 0) {
                throw new EOFException("the file ended " + buffer.remaining() + " bytes early");
            }
        }
    }

    public static void writeAt(FileChannel file, long position, ByteBuffer buffer) throws IOException {
        for (long next = position; buffer.hasRemaining(); ) {
            next += file.write(buffer, next);
        }
    }

    /** Opens {@code length} bytes of a file from {@code offset}. */
    public static ReadableByteChannel slice(Path path, long offset, long length) throws IOException {
        FileChannel file = FileChannel.open(path);
        return new ReadableByteChannel() {
            private long done;

            @Override
            public int read(ByteBuffer buffer) throws IOException {
                if (done == length) {
                    return -1;
                }
                int limit = buffer.limit();
                Buffers.limit(buffer, buffer.position() + (int) Math.min(buffer.remaining(), length - done));
                int read = file.read(buffer, offset + done);
                Buffers.limit(buffer, limit);
                done += Math.max(read, 0);
                return read;
            }

            @Override
            public boolean isOpen() {
                return file.isOpen();
            }

            @Override
            public void close() throws IOException {
                file.close();
            }
        };
    }
}
