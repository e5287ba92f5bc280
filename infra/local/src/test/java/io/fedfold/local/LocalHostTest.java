package io.fedfold.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fedfold.handlers.log.JsonLog;
import io.fedfold.local.host.Endpoint;
import io.fedfold.local.host.Wiring;
import io.fedfold.local.store.DataFolder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Requests that no well-behaved client library would send. */
class LocalHostTest {
    @TempDir
    static Path path;

    private static DataFolder folder;
    private static LocalDeployment deployment;

    @BeforeAll
    static void serve() throws IOException {
        folder = DataFolder.open(path);
        deployment = LocalDeployment.inFolder(
                folder,
                Endpoint.loopback(),
                "key",
                new JsonLog(System.err::println, InstantSource.system(), false, null));
    }

    @AfterAll
    static void stop() throws IOException {
        deployment.close();
        folder.close();
    }

    static Stream<Arguments> requests() {
        return Stream.of(
                Arguments.of("GET /other", "", 404, "the API is under /api/v1"),
                Arguments.of("GET /api/v1/jobs/..%2Fx", "", 400, "job '../x'"),
                Arguments.of("GET /api/v1/jobs/%zz", "", 400, "detail"),
                Arguments.of("GET /api/v1/jobs?next=%&limit", "", 400, "next must be"),
                Arguments.of("GET /api/v1/jobs/" + "x".repeat(11_000), "", 414, "detail"),
                Arguments.of("GET /blobs/../records.db", "", 403, "no valid signature"),
                Arguments.of("POST /api/v1/jobs", "{\"name\":", 400, "not valid JSON"),
                Arguments.of("POST /api/v1/jobs", " ".repeat(2 << 20), 413, "the limit is 1048576"),
                Arguments.of("POST /api/v1/jobs", " ".repeat(7 << 20), 413, "payload limit"));
    }

    @ParameterizedTest(name = "{2} {3}")
    @MethodSource("requests")
    void aBadRequestGetsAProblemReply(String line, String body, int status, String cause) throws IOException {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), deployment.host().url().getPort())) {
            String head = line
                    + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer key\r\nContent-Length: "
                    + body.length();
            socket.getOutputStream().write((head + "\r\n\r\n" + body).getBytes(UTF_8));
            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .startsWith("HTTP/1.1 " + status)
                    .contains("application/problem+json", cause);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "POST,/api/v1/populations/p/check-in,assignment",
        "POST,/api/v1/populations/p/clients,admin",
        "GET,/api/v1/assignments/a,reporting",
        "POST,/api/v1/assignments/a/result,reporting",
        "DELETE,/api/v1/jobs/j,admin"
    })
    void theTemplateDecidesWhichFunctionAnswers(String method, String route, String function) {
        assertThat(Wiring.packaged()
                        .route(method, route)
                        .orElseThrow()
                        .function()
                        .name())
                .isEqualTo(function);
    }
}
