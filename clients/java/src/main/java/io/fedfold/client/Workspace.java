package io.fedfold.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fedfold.client.internal.Api;
import io.fedfold.tensor.internal.FileDigest;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One assignment's files. A report on disk means that the update beside it is finished and only needs sending. */
record Workspace(Path folder) {
    private static final String PREFIX = "task-";
    private static final ObjectMapper JSON = new ObjectMapper();

    static Workspace of(Path root, String assignmentId) throws IOException {
        return new Workspace(
                Files.createDirectories(root.resolve(PREFIX + UUID.nameUUIDFromBytes(assignmentId.getBytes(UTF_8)))));
    }

    static List<Workspace> allIn(Path root) throws IOException {
        try (Stream<Path> folders = Files.list(root)) {
            return folders.filter(folder -> folder.getFileName().toString().startsWith(PREFIX))
                    .map(Workspace::new)
                    .collect(Collectors.toList());
        }
    }

    /** What is needed to send an update again. */
    record Saved(String assignmentId, FileDigest file, JsonNode result) {}

    Path model() {
        return folder.resolve("model.safetensors");
    }

    Path update() {
        return folder.resolve("update.safetensors");
    }

    private Path report() {
        return folder.resolve("report.json");
    }

    void save(Saved saved) throws IOException {
        try (FileChannel update = FileChannel.open(update(), StandardOpenOption.WRITE)) {
            update.force(true);
        }
        Path draft = folder.resolve("report.new");
        ObjectNode json = Api.object()
                .put("format", 1)
                .put("assignment", saved.assignmentId())
                .set("result", saved.result());
        Files.write(
                draft,
                json.toString().getBytes(UTF_8),
                StandardOpenOption.CREATE,
                StandardOpenOption.TRUNCATE_EXISTING,
                StandardOpenOption.SYNC);
        Files.move(draft, report(), StandardCopyOption.ATOMIC_MOVE);
    }

    Optional<Saved> saved() throws IOException {
        if (!Files.exists(report())) {
            return Optional.empty();
        }
        JsonNode json = JSON.readTree(report().toFile());
        JsonNode result = json.path("result");
        return Optional.of(new Saved(
                json.path("assignment").asText(),
                new FileDigest(
                        result.path("size").asLong(), result.path("crc32").asLong()),
                result));
    }

    void forgetReport() throws IOException {
        Files.deleteIfExists(report());
    }

    /** The report goes first, so that it never stands without its update. */
    void delete() throws IOException {
        forgetReport();
        if (Files.isDirectory(folder)) {
            try (Stream<Path> files = Files.list(folder)) {
                for (Path file : files.collect(Collectors.toList())) {
                    Files.delete(file);
                }
            }
            Files.delete(folder);
        }
    }
}
