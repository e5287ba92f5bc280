package io.fedfold.tensor.internal;

import io.fedfold.tensor.DType;
import java.nio.ByteBuffer;

/** Converts single elements. Buffers are little-endian, and an index counts elements. */
public final class Values {
    /** The difference between the exponent biases of F32 and F16, as a factor. */
    static final double F16_SCALE = 0x1p112;

    private static final int F16_INFINITY = 0x7c00;
    private static final int BF16_INFINITY = 0x7f80;

    private Values() {}

    public static double largestFinite(DType dtype) {
        return switch (dtype) {
            case F64 -> Double.MAX_VALUE;
            case F32 -> Float.MAX_VALUE;
            case F16 -> 0x1.ffcp15;
            case BF16 -> 0x1.fep127;
            default -> throw notFloat(dtype);
        };
    }

    /** A U64's is given by its bits. */
    public static long largestInteger(DType dtype) {
        boolean signed = dtype != DType.U64 && wrap(dtype, -1) < 0;
        return signed ? Long.MAX_VALUE >>> (Long.SIZE - Byte.SIZE * dtype.bytes()) : wrap(dtype, -1);
    }

    /** The least magnitude that rounds to infinity. */
    public static double overflowThreshold(DType dtype) {
        return switch (dtype) {
            case F64 -> Double.POSITIVE_INFINITY;
            case F32 -> 0x1.ffffffp127;
            case F16 -> 0x1.ffep15;
            case BF16 -> 0x1.ffp127;
            default -> throw notFloat(dtype);
        };
    }

    public static double fromBf16(short bits) {
        return Float.intBitsToFloat(bits << 16);
    }

    public static double fromF16(short bits) {
        if ((bits & F16_INFINITY) != F16_INFINITY) {
            return Float.intBitsToFloat((bits << 13) & 0x8fffe000) * F16_SCALE;
        }
        return (bits & 0x3ff) != 0 ? Double.NaN : Math.copySign(Double.POSITIVE_INFINITY, bits);
    }

    public static short toBf16(double value) {
        int single = Float.floatToRawIntBits((float) value);
        // Going through F32 rounds twice, but that can matter only if it lands exactly half-way.
        return (single & 0xffff) != 0x8000 && !Double.isNaN(value)
                ? (short) ((single + 0x8000) >>> 16)
                : toBf16Directly(value);
    }

    private static short toBf16Directly(double value) {
        int magnitude = Math.abs(value) < overflowThreshold(DType.BF16)
                ? Float.floatToRawIntBits((float) roundMagnitude(value, 7, -126)) >>> 16
                : BF16_INFINITY | (Double.isNaN(value) ? 0x40 : 0);
        return withSign(value, magnitude);
    }

    public static short toF16(double value) {
        int magnitude = Math.abs(value) < overflowThreshold(DType.F16)
                ? Float.floatToRawIntBits((float) (roundMagnitude(value, 10, -14) / F16_SCALE)) >>> 13
                : F16_INFINITY | (Double.isNaN(value) ? 0x200 : 0);
        return withSign(value, magnitude);
    }

    /**
     * Rounds straight from float64, since going through F32 would round twice. Adding a power of two whose last place
     * is the target's makes the hardware round to nearest, ties to even.
     */
    private static double roundMagnitude(double value, int fractionBits, int leastExponent) {
        int exponent = Math.max(Math.getExponent(value), leastExponent) + 52 - fractionBits;
        double shift = Double.longBitsToDouble((exponent + 1023L) << 52);
        return (Math.abs(value) + shift) - shift;
    }

    private static short withSign(double value, int magnitude) {
        return (short) (((int) (Double.doubleToRawLongBits(value) >>> 48) & 0x8000) | magnitude);
    }

    public static double getFloat(DType dtype, ByteBuffer data, int index) {
        return switch (dtype) {
            case F64 -> data.getDouble(index * 8);
            case F32 -> data.getFloat(index * 4);
            case F16 -> fromF16(data.getShort(index * 2));
            case BF16 -> fromBf16(data.getShort(index * 2));
            default -> throw notFloat(dtype);
        };
    }

    public static void putFloat(DType dtype, ByteBuffer data, int index, double value) {
        switch (dtype) {
            case F64 -> data.putDouble(index * 8, value);
            case F32 -> data.putFloat(index * 4, (float) value);
            case F16 -> data.putShort(index * 2, toF16(value));
            case BF16 -> data.putShort(index * 2, toBf16(value));
            default -> throw notFloat(dtype);
        }
    }

    public static long getInteger(DType dtype, ByteBuffer data, int index) {
        return switch (dtype) {
            case I64, U64 -> data.getLong(index * 8);
            case I32, U32 -> wrap(dtype, data.getInt(index * 4));
            case I16, U16 -> wrap(dtype, data.getShort(index * 2));
            case I8 -> data.get(index);
            case U8, BOOL -> Byte.toUnsignedLong(data.get(index));
            default -> throw notInteger(dtype);
        };
    }

    public static void putInteger(DType dtype, ByteBuffer data, int index, long value) {
        switch (dtype) {
            case I64, U64 -> data.putLong(index * 8, value);
            case I32, U32 -> data.putInt(index * 4, (int) value);
            case I16, U16 -> data.putShort(index * 2, (short) value);
            case I8, U8, BOOL -> data.put(index, (byte) value);
            default -> throw notInteger(dtype);
        }
    }

    /** Reduces a value modulo the type's range, as the type's own arithmetic does. */
    public static long wrap(DType dtype, long value) {
        return switch (dtype) {
            case I64, U64 -> value;
            case I32 -> (int) value;
            case I16 -> (short) value;
            case I8 -> (byte) value;
            case U32 -> value & 0xffffffffL;
            case U16 -> value & 0xffff;
            case U8 -> value & 0xff;
            case BOOL -> value & 1;
            default -> throw notInteger(dtype);
        };
    }

    static IllegalArgumentException notFloat(DType dtype) {
        return new IllegalArgumentException(dtype + " holds integers, not floating-point values");
    }

    private static IllegalArgumentException notInteger(DType dtype) {
        return new IllegalArgumentException(dtype + " holds floating-point values, not integers");
    }
}
