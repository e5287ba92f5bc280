package io.fedfold.openfl.gateway;

import io.fedfold.client.internal.Pem;
import io.grpc.InsecureServerCredentials;
import io.grpc.ServerCredentials;
import io.grpc.TlsServerCredentials;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * How a gateway listens, and whom it believes.
 *
 * @param federationId if empty, any is echoed; likewise the aggregator's
 * @param errorPause how long an error is held back, since collaborators repeat most at once
 */
public record GatewaySettings(
        InetSocketAddress address,
        Security security,
        Optional<String> federationId,
        Optional<String> aggregatorId,
        Duration errorPause) {
    /** How connections are protected. The files are PEM. */
    public sealed interface Security {
        record PlainText() implements Security {}

        record ServerOnly(Path certificate, Path key) implements Security {}

        record Mutual(Path authority, Path certificate, Path key) implements Security {}
    }

    ServerCredentials credentials() throws IOException {
        if (security instanceof Security.Mutual tls) {
            return TlsServerCredentials.newBuilder()
                    .keyManager(Pem.identity(tls.certificate(), tls.key()))
                    .trustManager(Pem.trust(tls.authority()))
                    .clientAuth(TlsServerCredentials.ClientAuth.REQUIRE)
                    .build();
        }
        return security instanceof Security.ServerOnly tls
                ? TlsServerCredentials.newBuilder()
                        .keyManager(Pem.identity(tls.certificate(), tls.key()))
                        .build()
                : InsecureServerCredentials.create();
    }
}
