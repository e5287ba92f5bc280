package io.fedfold.tensor;

import io.fedfold.tensor.internal.Buffers;
import io.fedfold.tensor.internal.TensorInfo;
import io.fedfold.tensor.internal.Values;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An immutable tensor in memory, in row-major order. A scalar has an empty shape. */
public final class Tensor {
    private final DType dtype;
    private final List<Long> shape;
    private final ByteBuffer data;

    Tensor(DType dtype, List<Long> shape, ByteBuffer data) {
        this.dtype = dtype;
        this.shape = List.copyOf(shape);
        this.data = data.order(ByteOrder.LITTLE_ENDIAN);
    }

    /** An F32 tensor. */
    public static Tensor of(float[] values, long... shape) {
        Tensor tensor = allocate(DType.F32, values.length, shape);
        tensor.data.asFloatBuffer().put(values);
        return tensor;
    }

    /** A floating-point tensor; each value is rounded to the nearest that {@code dtype} holds. */
    public static Tensor of(DType dtype, double[] values, long... shape) {
        Tensor tensor = allocate(dtype, values.length, shape);
        for (int i = 0; i < values.length; i++) {
            Values.putFloat(dtype, tensor.data, i, values[i]);
        }
        return tensor;
    }

    /** An integer or boolean tensor. A U64 value is given by its bits. */
    public static Tensor of(DType dtype, long[] values, long... shape) {
        Tensor tensor = allocate(dtype, values.length, shape);
        for (int i = 0; i < values.length; i++) {
            if (Values.wrap(dtype, values[i]) != values[i]) {
                throw new IllegalArgumentException(values[i] + " does not fit " + dtype);
            }
            Values.putInteger(dtype, tensor.data, i, values[i]);
        }
        return tensor;
    }

    /** A tensor from a copy of its little-endian bytes. */
    public static Tensor ofBytes(DType dtype, ByteBuffer bytes, long... shape) {
        if (bytes.remaining() % dtype.bytes() != 0) {
            throw new IllegalArgumentException(
                    bytes.remaining() + " bytes are no whole number of " + dtype + " values");
        }
        Tensor tensor = allocate(dtype, bytes.remaining() / dtype.bytes(), shape);
        tensor.data.duplicate().put(bytes.duplicate());
        return tensor;
    }

    private static Tensor allocate(DType dtype, int count, long[] dimensions) {
        List<Long> shape = Arrays.stream(dimensions).boxed().collect(Collectors.toList());
        if (shape.stream().anyMatch(size -> size < 0) || TensorInfo.count(shape) != count) {
            throw new IllegalArgumentException("shape " + shape + " does not hold " + count + " values");
        }
        return new Tensor(dtype, shape, ByteBuffer.allocate(Math.multiplyExact(count, dtype.bytes())));
    }

    public DType dtype() {
        return dtype;
    }

    public List<Long> shape() {
        return shape;
    }

    /** The number of elements. */
    public int count() {
        return data.capacity() / dtype.bytes();
    }

    /** A read-only view of the little-endian bytes. */
    public ByteBuffer bytes() {
        return Buffers.clear(data.asReadOnlyBuffer()).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** A copy of a floating-point tensor's values. */
    public float[] floats() {
        float[] values = new float[count()];
        for (int i = 0; i < values.length; i++) {
            values[i] = (float) Values.getFloat(dtype, data, i);
        }
        return values;
    }

    /** A copy of a floating-point tensor's values. */
    public double[] doubles() {
        return IntStream.range(0, count())
                .mapToDouble(i -> Values.getFloat(dtype, data, i))
                .toArray();
    }

    /** A copy of an integer or boolean tensor's values. */
    public long[] longs() {
        return IntStream.range(0, count())
                .mapToLong(i -> Values.getInteger(dtype, data, i))
                .toArray();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Tensor that
                && dtype == that.dtype
                && shape.equals(that.shape)
                && bytes().equals(that.bytes());
    }

    @Override
    public int hashCode() {
        return Objects.hash(dtype, shape, bytes());
    }

    @Override
    public String toString() {
        return dtype + " " + shape;
    }
}
