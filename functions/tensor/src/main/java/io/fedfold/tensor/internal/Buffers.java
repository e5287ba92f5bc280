package io.fedfold.tensor.internal;

import java.nio.Buffer;
import java.nio.ByteBuffer;

/** Since Java 9, ByteBuffer overrides these methods with its own return type. Android does not have those overrides. */
public final class Buffers {
    private Buffers() {}

    public static ByteBuffer clear(ByteBuffer buffer) {
        ((Buffer) buffer).clear();
        return buffer;
    }

    public static ByteBuffer flip(ByteBuffer buffer) {
        ((Buffer) buffer).flip();
        return buffer;
    }

    static void limit(Buffer buffer, int limit) {
        buffer.limit(limit);
    }
}
