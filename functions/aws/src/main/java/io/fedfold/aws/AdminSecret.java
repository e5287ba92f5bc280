package io.fedfold.aws;

import io.fedfold.core.access.Keys;
import io.fedfold.core.store.StoreException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Supplier;
import software.amazon.awssdk.services.secretsmanager.SecretsManagerClient;

/** The admin key's hash. It is fetched on first use, never at start-up, and again each minute so that it can be rotated. */
final class AdminSecret implements Supplier<String> {
    private static final Duration LIFETIME = Duration.ofMinutes(1);

    private final Supplier<SecretsManagerClient> secrets;
    private final String secretId;
    private final InstantSource clock;
    private String hash = "";
    private Instant expires = Instant.MIN;

    AdminSecret(Supplier<SecretsManagerClient> secrets, String secretId, InstantSource clock) {
        this.secrets = secrets;
        this.secretId = secretId;
        this.clock = clock;
    }

    @Override
    public synchronized String get() {
        if (clock.instant().isAfter(expires)) {
            String key = AwsCalls.call(
                            "Secrets Manager",
                            () -> secrets.get().getSecretValue(request -> request.secretId(secretId)))
                    .secretString();
            if (key == null || key.isBlank()) {
                throw new StoreException("the admin key's secret holds no text");
            }
            hash = Keys.hash(key.strip());
            expires = clock.instant().plus(LIFETIME);
        }
        return hash;
    }
}
