package io.fedfold.core.access;

import io.fedfold.core.input.RefusedException;
import io.fedfold.tensor.internal.Sha256;
import java.util.HexFormat;
import java.util.random.RandomGenerator;

/** Draws keys and ids. Keys are long and random, so a fast hash is enough to store them by. */
public final class Keys {
    public static final int LEAST_LENGTH = 16;

    private Keys() {}

    public static String draw(RandomGenerator random) {
        return "ff_" + hex(random, 32);
    }

    public static String hex(RandomGenerator random, int byteCount) {
        byte[] bytes = new byte[byteCount];
        random.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    public static String hash(String key) {
        return Sha256.hex(key);
    }

    static void requireWellFormed(String key, int leastLength) {
        if (key.length() < leastLength || !key.matches("[!-~]{1,512}")) {
            throw RefusedException.invalid(
                    "key must be " + leastLength + " to 512 printable ASCII characters with no space");
        }
    }
}
