package io.fedfold.cli;

import io.fedfold.aws.AwsSettings;
import io.fedfold.core.access.Keys;
import io.fedfold.handlers.log.JsonLog;
import io.fedfold.local.LocalDeployment;
import io.fedfold.local.host.Endpoint;
import io.fedfold.local.store.DataFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "serve",
        description = "Run a durable deployment on this machine.",
        footerHeading = "%nExamples:%n",
        footer = {"  fedfold serve --port 8470 --data ./fedfold-data"})
final class ServeCommand implements Callable<Integer> {
    private static final String ADMIN_KEY_FILE = "admin.key";

    private final Terminal terminal;

    @Mixin
    private final EndpointOptions options = new EndpointOptions();

    @Option(names = "--data", paramLabel = "DIR", description = "Where everything is kept. Default: ./fedfold-data.")
    private Path data = Path.of("fedfold-data");

    @Option(names = "--verbose", description = "Also log each request, message and update.")
    private boolean verbose;

    @Option(
            names = "--aws",
            description =
                    "Keep state in the table, bucket and queues that the environment names; see docs/deploying.md.")
    private boolean aws;

    ServeCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    /** There is no shutdown hook: stopping at any moment is the case that the design is for. */
    @Override
    public Integer call() throws IOException, InterruptedException {
        Endpoint endpoint = options.endpoint();
        if (endpoint.tls() == null && !endpoint.address().getAddress().isLoopbackAddress()) {
            terminal.err()
                    .println(
                            "warning: keys and models cross the network in plain HTTP; give --tls-cert, or put a TLS proxy in front");
        }
        JsonLog log = new JsonLog(terminal.err()::println, InstantSource.system(), verbose, null);
        try (DataFolder folder = DataFolder.open(data);
                LocalDeployment deployment = aws
                        ? LocalDeployment.onAws(
                                new AwsSettings(terminal.environment()), folder, endpoint, adminKey(folder), log)
                        : LocalDeployment.inFolder(folder, endpoint, adminKey(folder), log)) {
            terminal.out().println("fedfold is serving at " + deployment.host().url());
            terminal.err().println("the dashboard is at the same address");
            deployment.host().join();
        }
        return 0;
    }

    private String adminKey(DataFolder folder) throws IOException {
        Optional<String> given = terminal.variable("FEDFOLD_ADMIN_KEY");
        if (given.isEmpty()) {
            terminal.err().println("the admin key is in " + data.resolve(ADMIN_KEY_FILE));
            return folder.secret(ADMIN_KEY_FILE);
        }
        if (given.get().length() < Keys.LEAST_LENGTH) {
            terminal.err().println("warning: FEDFOLD_ADMIN_KEY is short enough to guess");
        }
        return given.get();
    }
}
