package io.fedfold.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;

/** The key that a device draws for itself, and enrols with the key in its app. */
final class DeviceIdentity {
    private DeviceIdentity() {}

    /** The key is on disk before the service hears of it, so a device that is killed never enrols twice. */
    static String keyIn(Path folder) throws IOException {
        Path file = folder.resolve("device.key");
        if (!Files.exists(file)) {
            Path draft = Files.createTempFile(folder, "device", ".new");
            Files.write(
                    draft,
                    ("ff_" + new BigInteger(256, new SecureRandom()).toString(16)).getBytes(UTF_8),
                    StandardOpenOption.SYNC);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        }
        return new String(Files.readAllBytes(file), UTF_8);
    }
}
