package io.fedfold.tensor;

import io.fedfold.tensor.internal.Buffers;
import io.fedfold.tensor.internal.ByteChannels;
import io.fedfold.tensor.internal.HeaderReader;
import io.fedfold.tensor.internal.HeaderWriter;
import io.fedfold.tensor.internal.TensorInfo;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads and writes whole safetensors files, for models that fit in memory. */
public final class Safetensors {
    private Safetensors() {}

    /**
     * Returns the file's tensors in stored order.
     *
     * @throws TensorFormatException if the file is not safetensors, or one tensor exceeds 2 GiB
     */
    public static Map<String, Tensor> read(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            return read(channel, channel.size());
        }
    }

    /** Reads a file of {@code size} bytes from a channel. */
    public static Map<String, Tensor> read(ReadableByteChannel channel, long size) throws IOException {
        Map<String, Tensor> tensors = new LinkedHashMap<>();
        for (TensorInfo info : HeaderReader.read(channel, size).tensors()) {
            if (info.bytes() > Integer.MAX_VALUE - Long.BYTES) {
                throw new TensorFormatException("tensor '" + info.name() + "' is too large for one Java array");
            }
            ByteBuffer data = ByteBuffer.allocate((int) info.bytes());
            ByteChannels.readFully(channel, data);
            tensors.put(info.name(), new Tensor(info.dtype(), info.shape(), Buffers.clear(data)));
        }
        return tensors;
    }

    /** Writes the tensors in the map's order. */
    public static void write(Map<String, Tensor> tensors, Path file) throws IOException {
        try (WritableByteChannel channel = Channels.newChannel(Files.newOutputStream(file))) {
            write(tensors, channel);
        }
    }

    /** Writes the tensors in the map's order. */
    public static void write(Map<String, Tensor> tensors, WritableByteChannel channel) throws IOException {
        HeaderWriter header = new HeaderWriter();
        tensors.forEach((name, tensor) -> header.add(name, tensor.dtype(), tensor.shape()));
        header.writeTo(channel);
        for (Tensor tensor : tensors.values()) {
            ByteChannels.writeFully(channel, tensor.bytes());
        }
    }
}
