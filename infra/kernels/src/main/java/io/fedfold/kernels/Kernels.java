package io.fedfold.kernels;

import io.fedfold.tensor.DType;
import io.fedfold.tensor.internal.Block;
import io.fedfold.tensor.internal.Values;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The loops of a fold and a check, on one block in the cache. Scores are nanoseconds for each value. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(Block.CAPACITY)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 5, time = 1)
public class Kernels {
    @Param({"F32", "BF16", "F16"})
    public DType dtype = DType.F32;

    private final double[] values = new Random(1).doubles(Block.CAPACITY, -1, 1).toArray();
    private final double[] sum = new double[Block.CAPACITY];

    @Setup
    public void fill() {
        Block.ofThread().encode(dtype, values, Block.CAPACITY);
    }

    /** Runs once for each value of each update. */
    @Benchmark
    public double[] add() {
        Block.ofThread().addTo(sum, 3);
        return sum;
    }

    /** Runs once for each value of each update, as it arrives. */
    @Benchmark
    public int checkFinite() {
        Block.ofThread().decode(sum);
        return Block.firstBeyond(Values.largestFinite(dtype), sum, Block.CAPACITY);
    }

    /** Runs once for each value of the new model. */
    @Benchmark
    public ByteBuffer round() {
        return Block.ofThread().encode(dtype, values, Block.CAPACITY);
    }
}
