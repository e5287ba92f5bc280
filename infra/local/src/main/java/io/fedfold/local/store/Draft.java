package io.fedfold.local.store;

import io.fedfold.tensor.internal.ByteChannels;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** A blob on its way in. A failure to write is kept for {@link #finish}, so that the sender can be heard out first. */
public final class Draft implements AutoCloseable {
    private final Path path;
    private final FileChannel file;
    private @Nullable IOException failure;

    Draft(Path path) {
        this.path = path;
        try {
            file = FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        } catch (IOException e) {
            throw DiskFailures.of("cannot create a file", e);
        }
    }

    public synchronized void write(ByteBuffer bytes) {
        try {
            if (failure == null) {
                ByteChannels.writeFully(file, bytes);
            }
        } catch (IOException e) {
            failure = e;
        }
    }

    /** The kernel copies it, and on some file systems only shares its blocks. */
    synchronized void append(Path source) throws IOException {
        try (FileChannel from = FileChannel.open(source)) {
            for (long done = 0; done < from.size(); ) {
                done += from.transferTo(done, from.size() - done, file);
            }
        }
    }

    /** Returns the file, synced and closed. */
    synchronized Path finish() {
        try (file) {
            if (failure != null) {
                throw failure;
            }
            file.force(true);
            return path;
        } catch (IOException e) {
            throw DiskFailures.of("cannot write a file", e);
        }
    }

    /** Removes the file unless it was published. */
    @Override
    public void close() {
        try (file) {
            Files.deleteIfExists(path);
        } catch (IOException e) {
            throw DiskFailures.of("cannot remove a draft", e);
        }
    }
}
