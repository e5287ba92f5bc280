package io.fedfold.openfl;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import io.fedfold.client.internal.Pem;
import io.fedfold.openfl.internal.EncodedTensor;
import io.fedfold.openfl.internal.Floats;
import io.fedfold.openfl.internal.Protocol;
import io.fedfold.openfl.internal.Tags;
import io.fedfold.openfl.wire.Chunk;
import io.fedfold.openfl.wire.Envelope;
import io.fedfold.openfl.wire.Receipt;
import io.fedfold.openfl.wire.Results;
import io.fedfold.openfl.wire.TasksReply;
import io.fedfold.openfl.wire.TasksRequest;
import io.fedfold.openfl.wire.TensorReply;
import io.fedfold.openfl.wire.TensorRequest;
import io.fedfold.openfl.wire.WireTensor;
import io.fedfold.tensor.Tensor;
import io.fedfold.tensor.TensorFormatException;
import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A collaborator's three calls, to fedfold's gateway or a stock OpenFL aggregator. Each call makes a connection of its
 * own, so there is nothing to close, and any thread may use it.
 */
public final class AggregatorClient {
    private static final System.Logger LOG = System.getLogger(AggregatorClient.class.getName());
    private static final int MAX_MESSAGE_BYTES = 128 << 20;
    private static final int CHUNK_BYTES = 2 << 20;
    private static final String BAD_REPLY = "BAD_REPLY";

    private final String host;
    private final int port;
    private final Envelope header;
    private final ChannelCredentials credentials;
    private final Protocol protocol;
    private final BackOff backOff;

    private AggregatorClient(Builder builder, Envelope header, ChannelCredentials credentials) {
        host = builder.host;
        port = builder.port;
        protocol = new Protocol(builder.generation);
        backOff = builder.backOff;
        this.header = header;
        this.credentials = credentials;
    }

    public static Builder builder(String host, int port) {
        return new Builder(host, port);
    }

    public Tasks getTasks() {
        TasksReply reply = unary(
                protocol.tasks(), TasksRequest.newBuilder().setHeader(header).build());
        requireOurs(reply.getHeader());
        try {
            return new Tasks(
                    reply.getRound(),
                    protocol.taskNames(reply),
                    Duration.ofSeconds(reply.getSleepSeconds()),
                    reply.getQuit());
        } catch (InvalidProtocolBufferException e) {
            throw new AggregatorException(BAD_REPLY, "the tasks cannot be read", e);
        }
    }

    /** One tensor of the model that a round starts from. */
    public Tensor getAggregatedTensor(String name, int round) {
        return getAggregatedTensor(name, round, List.of(Tags.MODEL), true);
    }

    /** With the tags {@code aggregated}, {@code delta} and {@code compressed}, its change since the round before. */
    public Tensor getAggregatedTensor(String name, int round, List<String> tags, boolean requireLossless) {
        TensorReply reply = unary(
                protocol.tensor(),
                TensorRequest.newBuilder()
                        .setHeader(header)
                        .setName(name)
                        .setRound(round)
                        .setReport(false)
                        .addAllTags(tags)
                        .setRequireLossless(requireLossless)
                        .build());
        requireOurs(reply.getHeader());
        if (!reply.getTensor().getName().equals(name)) {
            throw new AggregatorException(
                    BAD_REPLY,
                    "asked for tensor '" + name + "' and got '"
                            + reply.getTensor().getName() + "'",
                    null);
        }
        try {
            return EncodedTensor.of(reply.getTensor()).load();
        } catch (IOException | TensorFormatException e) {
            throw new AggregatorException(BAD_REPLY, String.valueOf(e.getMessage()), e);
        }
    }

    /** {@code dataSize} is the number of examples, by which the results are weighted. */
    public void sendLocalTaskResults(int round, String task, int dataSize, List<TaggedTensor> outputs) {
        Results.Builder results = Results.newBuilder()
                .setHeader(header)
                .setRound(round)
                .setTask(task)
                .setDataSize(dataSize);
        outputs.forEach(output -> results.addTensors(encode(output, round)));
        ByteString whole = results.build().toByteString();
        requireOurs(call(channel -> upload(channel, whole)).getHeader());
    }

    private static WireTensor.Builder encode(TaggedTensor output, int round) {
        Tensor tensor = output.tensor();
        ByteString.Output data = ByteString.newOutput();
        try (Floats values = Floats.of(
                Channels.newChannel(
                        UnsafeByteOperations.unsafeWrap(tensor.bytes()).newInput()),
                tensor.dtype())) {
            values.writeTo(data, tensor.count());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return EncodedTensor.describe(output.name(), round, output.tags(), tensor.shape())
                .addTags(Tags.RAW)
                .setReport(output.tags().contains(Tags.METRIC))
                .setData(data.toByteString());
    }

    private Receipt upload(ManagedChannel channel, ByteString whole) {
        CompletableFuture<Receipt> receipt = new CompletableFuture<>();
        StreamObserver<Chunk> chunks = ClientCalls.asyncClientStreamingCall(
                channel.newCall(protocol.results(), CallOptions.DEFAULT), new StreamObserver<>() {
                    private Receipt received = Receipt.getDefaultInstance();

                    @Override
                    public void onNext(Receipt value) {
                        received = value;
                    }

                    @Override
                    public void onError(Throwable failure) {
                        receipt.completeExceptionally(failure);
                    }

                    @Override
                    public void onCompleted() {
                        receipt.complete(received);
                    }
                });
        for (long start = 0; start < whole.size(); start += CHUNK_BYTES) {
            ByteString piece = whole.substring((int) start, (int) Math.min(whole.size(), start + CHUNK_BYTES));
            chunks.onNext(
                    Chunk.newBuilder().setSize(piece.size()).setData(piece).build());
        }
        chunks.onCompleted();
        try {
            return receipt.get();
        } catch (ExecutionException e) {
            throw Status.fromThrowable(e).asRuntimeException();
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    private <Q, R> R unary(MethodDescriptor<Q, R> method, Q request) {
        return call(channel -> ClientCalls.blockingUnaryCall(channel, method, CallOptions.DEFAULT, request));
    }

    private <R> R call(Function<ManagedChannel, R> attempt) {
        for (int failures = 1; ; failures++) {
            ManagedChannel channel = Grpc.newChannelBuilderForAddress(host, port, credentials)
                    .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                    .disableRetry()
                    .build();
            Status status;
            try {
                return attempt.apply(channel);
            } catch (StatusRuntimeException e) {
                status = e.getStatus();
            } finally {
                channel.shutdownNow();
            }
            pause(status, failures);
        }
    }

    private void pause(Status status, int failures) {
        String problem = host + ":" + port + ": " + status.getDescription()
                + (status.getCause() == null ? "" : " (" + status.getCause().getMessage() + ")");
        Optional<Duration> pause =
                status.getCode() == Status.Code.UNAVAILABLE ? backOff.pauseAfter(failures) : Optional.empty();
        if (pause.isEmpty()) {
            throw new AggregatorException(status.getCode().name(), problem, status.getCause());
        }
        LOG.log(System.Logger.Level.WARNING, "cannot reach " + problem + "; trying again");
        try {
            Thread.sleep(pause.get().toMillis());
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    private static AggregatorException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new AggregatorException(Status.Code.CANCELLED.name(), "interrupted", cause);
    }

    private void requireOurs(Envelope reply) {
        if (!Protocol.answering(reply).equals(header)) {
            throw new AggregatorException(
                    BAD_REPLY,
                    "expected the header " + oneLine(Protocol.answering(header)) + ", found " + oneLine(reply),
                    null);
        }
    }

    private static String oneLine(Envelope envelope) {
        return List.of(
                        envelope.getSender(),
                        envelope.getReceiver(),
                        envelope.getFederation(),
                        envelope.getSharedCommonName())
                .toString();
    }

    /** The collaborator, the federation and one kind of transport are required. */
    public static final class Builder {
        private final String host;
        private final int port;
        private final Envelope.Builder header = Envelope.newBuilder().setSharedCommonName("");
        private Generation generation = Generation.B;
        private BackOff backOff = BackOff.constant(Duration.ofSeconds(1));
        private @Nullable ChannelCredentials credentials;

        private Builder(String host, int port) {
            this.host = host;
            this.port = port;
        }

        public Builder collaborator(String name) {
            header.setSender(name);
            return this;
        }

        /** The id that OpenFL derives from the plan, such as {@code plan.yaml_60a10431}. fedfold's gateway takes any. */
        public Builder federation(String uuid) {
            header.setFederation(uuid);
            return this;
        }

        /** The default is the federation's id after {@code aggregator_}. */
        public Builder aggregator(String uuid) {
            header.setReceiver(uuid);
            return this;
        }

        /** For a federation whose collaborators share one certificate. */
        public Builder singleCertificateCommonName(String name) {
            header.setSharedCommonName(name);
            return this;
        }

        /** The default is {@link Generation#B}. */
        public Builder generation(Generation value) {
            generation = value;
            return this;
        }

        /** The default is one second, for ever. */
        public Builder backOff(BackOff value) {
            backOff = value;
            return this;
        }

        /** Takes PEM files. */
        public Builder mutualTls(Path authority, Path certificate, Path key) throws IOException {
            credentials = TlsChannelCredentials.newBuilder()
                    .trustManager(Pem.trust(authority))
                    .keyManager(Pem.identity(certificate, key))
                    .build();
            return this;
        }

        public Builder serverOnlyTls(Path authority) throws IOException {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "without a client certificate, the aggregator takes this collaborator's name on trust");
            credentials = TlsChannelCredentials.newBuilder()
                    .trustManager(Pem.trust(authority))
                    .build();
            return this;
        }

        public Builder plainText() {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "without TLS, anyone on the network can read and change models and updates");
            credentials = InsecureChannelCredentials.create();
            return this;
        }

        public AggregatorClient build() {
            if (!header.hasSender() || !header.hasFederation() || credentials == null) {
                throw new IllegalStateException(
                        "give the collaborator, the federation, and one of mutualTls, serverOnlyTls and plainText");
            }
            return new AggregatorClient(
                    this,
                    header.clone()
                            .setReceiver(
                                    header.hasReceiver()
                                            ? header.getReceiver()
                                            : "aggregator_" + header.getFederation())
                            .build(),
                    credentials);
        }
    }
}
