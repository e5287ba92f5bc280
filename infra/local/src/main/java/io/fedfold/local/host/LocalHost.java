package io.fedfold.local.host;

import io.fedfold.core.store.MessageSource;
import io.fedfold.core.store.QueueName;
import io.fedfold.handlers.http.Reply;
import io.fedfold.handlers.log.JsonLog;
import io.fedfold.local.store.LocalStores;
import io.fedfold.local.store.UrlSigner;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;

/** Runs the Lambda handlers in one process, behind an HTTP server and a poller for each queue. */
public final class LocalHost implements AutoCloseable {
    private static final int HTTP_THREADS = 128;
    private static final int ACCEPT_BACKLOG = 1024;
    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(2);

    /** Each may hold a tile in memory, and already spreads that tile over the cores. */
    private static final int AGGREGATION_POLLERS = 2;

    private final Server server = new Server(new QueuedThreadPool(HTTP_THREADS));
    private final List<Thread> pollers = new ArrayList<>();
    private final URI url;

    /** {@code local} is given if this host must also serve the stores' signed URLs. */
    public LocalHost(
            Endpoint endpoint,
            Wiring wiring,
            Functions functions,
            MessageSource messages,
            @Nullable LocalStores local,
            JsonLog log)
            throws IOException {
        InetSocketAddress address = endpoint.address();
        ServerConnector connector = connector(endpoint);
        server.addConnector(connector);
        server.setHandler(new Routing(
                new ApiGateway(wiring, functions, endpoint),
                local == null ? null : new BlobEndpoint(local.blobs(), local.signer(), log)));
        server.setErrorHandler(LocalHost::answerMalformed);
        try {
            server.start();
            url = new URI(endpoint.scheme(), null, address.getHostString(), connector.getLocalPort(), null, null, null);
        } catch (Exception e) {
            close();
            throw new IOException(
                    "cannot listen on " + address.getHostString() + ":" + address.getPort() + ": "
                            + Objects.requireNonNullElse(e.getCause(), e).getMessage(),
                    e);
        }
        for (Wiring.Trigger trigger : wiring.triggers()) {
            for (int i = 0; i < (trigger.queue() == QueueName.AGGREGATION ? AGGREGATION_POLLERS : 1); i++) {
                Thread poller = new Thread(
                        new QueuePoller(trigger, messages, functions, log),
                        trigger.function().name());
                poller.setDaemon(true);
                pollers.add(poller);
                poller.start();
            }
        }
    }

    private ServerConnector connector(Endpoint endpoint) {
        InetSocketAddress address = endpoint.address();
        HttpConfiguration http = new HttpConfiguration();
        http.setRequestHeaderSize(ApiGateway.MAX_HEADER_BYTES);
        http.setSendServerVersion(false);
        http.setInputBufferSize(1 << 16);
        http.setHeaderCacheCaseSensitive(true);
        // Routing uses the raw path and no file is found by an unsigned one, so the handlers can name what is wrong
        // with it.
        http.setUriCompliance(UriCompliance.UNSAFE);
        SslContextFactory.Server tls = null;
        if (endpoint.tls() != null) {
            tls = new SslContextFactory.Server();
            tls.setSslContext(endpoint.tls().context());
            tls.setNeedClientAuth(endpoint.tls().mutual());
            // Whether the certificate fits the host is for the client to judge.
            http.addCustomizer(new SecureRequestCustomizer(false));
        }
        ServerConnector connector = new ServerConnector(server, tls, new HttpConnectionFactory(http));
        connector.setHost(address.getHostString());
        connector.setPort(address.getPort());
        connector.setAcceptQueueSize(ACCEPT_BACKLOG);
        connector.setIdleTimeout(IDLE_TIMEOUT.toMillis());
        return connector;
    }

    private static boolean answerMalformed(Request request, Response response, Callback callback) {
        new Exchange(request, response, callback)
                .answer(Reply.problem(
                        response.getStatus(), String.valueOf(request.getAttribute(ErrorHandler.ERROR_MESSAGE))));
        return true;
    }

    public URI url() {
        return url;
    }

    /** Blocks until the host is closed. */
    public void join() throws InterruptedException {
        server.join();
    }

    /** Work in progress is simply cut off, as by a crash, and resumes at the next start. */
    @Override
    public void close() throws IOException {
        try {
            server.stop();
            pollers.forEach(Thread::interrupt);
            for (Thread poller : pollers) {
                poller.join(TimeUnit.SECONDS.toMillis(2));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (Exception e) {
            throw new IOException("cannot stop the HTTP server", e);
        }
    }

    private static final class Routing extends Handler.Abstract {
        private final ApiGateway api;
        private final @Nullable BlobEndpoint blobs;

        Routing(ApiGateway api, @Nullable BlobEndpoint blobs) {
            this.api = api;
            this.blobs = blobs;
        }

        @Override
        public boolean handle(Request request, Response response, Callback callback) throws IOException {
            Exchange exchange = new Exchange(request, response, callback);
            if (blobs != null && exchange.rawPath().startsWith(UrlSigner.PATH)) {
                blobs.serve(exchange);
            } else {
                api.serve(exchange);
            }
            return true;
        }
    }
}
