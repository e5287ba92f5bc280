package io.fedfold.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fedfold.cli.files.ModelFile;
import io.fedfold.cli.files.TemporaryFolder;
import io.fedfold.client.internal.Api;
import io.fedfold.client.internal.Downloader;
import io.fedfold.client.internal.RemoteFile;
import io.fedfold.core.input.RefusedException;
import io.fedfold.core.input.RequestJson;
import io.fedfold.tensor.internal.FileDigest;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** An exported snapshot: a zip of its document, its model, and any state, extra tensors and attachments. */
final class SnapshotArchive {
    private static final String FOR_DEVICES = "attachments/";
    private static final String PINNED = "pinned/";
    private static final String DOCUMENT = "snapshot.json";
    private static final Map<String, String> ENTRY_BY_FIELD =
            new TreeMap<>(Map.of("model", "model.safetensors", "state", "state.f64", "extras", "extras.safetensors"));

    private SnapshotArchive() {}

    /** What an archive holds, unpacked and checked. */
    record Contents(JsonNode document, JobFiles files) {}

    /** Returns the document. {@code target} appears only once it is whole. */
    static JsonNode export(Api api, String path, Path target) throws IOException {
        ObjectNode document = (ObjectNode) api.get(path);
        try (TemporaryFolder scratch = TemporaryFolder.beside(target)) {
            Path draft = scratch.path().resolve("archive");
            try (ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(draft)))) {
                zip.setLevel(Deflater.NO_COMPRESSION);
                for (Map.Entry<String, String> entry : ENTRY_BY_FIELD.entrySet()) {
                    if (document.get(entry.getKey()) instanceof ObjectNode file) {
                        add(zip, entry.getValue(), api, () -> api.get(path).path(entry.getKey()), file, scratch);
                        file.remove("url");
                    }
                }
                JobApi job = new JobApi(api, document.path("job").asText());
                for (String name : job.deviceFiles()) {
                    add(zip, FOR_DEVICES + name, api, () -> job.deviceFile(name), job.deviceFile(name), scratch);
                }
                for (Map.Entry<String, JsonNode> pin :
                        document.at("/spec/attachments").properties()) {
                    add(
                            zip,
                            PINNED + pin.getKey(),
                            api,
                            () -> job.attachment(pin.getKey()),
                            job.attachment(pin.getKey()),
                            scratch);
                }
                zip.putNextEntry(new ZipEntry(DOCUMENT));
                zip.write(document.toPrettyString().getBytes(UTF_8));
            }
            try (FileChannel written = FileChannel.open(draft, StandardOpenOption.WRITE)) {
                written.force(true);
            }
            Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        }
        return document;
    }

    private static void add(
            ZipOutputStream zip,
            String name,
            Api api,
            Supplier<JsonNode> again,
            JsonNode download,
            TemporaryFolder scratch)
            throws IOException {
        RemoteFile file = RemoteFile.of(download);
        Supplier<URI> renew = () -> Optional.of(RemoteFile.of(again.get()))
                .filter(fresh -> fresh.digest().equals(file.digest()))
                .orElseThrow(() ->
                        new IllegalStateException("the job moved on during the export; pause it and export again"))
                .url();
        Path copy = scratch.path().resolve("entry");
        new Downloader(api.http(), file.url(), renew).download(file.digest(), copy);
        zip.putNextEntry(new ZipEntry(name));
        Files.copy(copy, zip);
    }

    static Contents unpack(Path archive, Path folder) throws IOException {
        ModelFile.requireNotFolder(archive);
        try (ZipFile zip = new ZipFile(archive.toFile())) {
            JsonNode document = RequestJson.parse(open(zip, DOCUMENT).readNBytes(RequestJson.MAX_BYTES + 1));
            Map<String, Path> companions = new TreeMap<>();
            for (String field : List.of("state", "extras")) {
                if (document.hasNonNull(field)) {
                    companions.put(field, extract(zip, document, field, folder));
                }
            }
            return new Contents(
                    document,
                    new JobFiles(
                            extract(zip, document, "model", folder),
                            companions,
                            extractAll(zip, FOR_DEVICES, folder),
                            extractAll(zip, PINNED, folder)));
        } catch (ZipException | EOFException | RefusedException e) {
            throw new IOException(archive + " is not an intact snapshot: " + e.getMessage(), e);
        }
    }

    private static Path extract(ZipFile zip, JsonNode document, String field, Path folder) throws IOException {
        String name = requireNonNull(ENTRY_BY_FIELD.get(field));
        Path file = folder.resolve(name);
        Files.copy(open(zip, name), file);
        if (!FileDigest.of(file).equals(RemoteFile.of(document.path(field)).digest())) {
            throw new ZipException(name + " does not have the size and CRC-32 that " + DOCUMENT + " gives");
        }
        return file;
    }

    /** No name in the archive becomes a path. */
    private static Map<String, Path> extractAll(ZipFile zip, String prefix, Path folder) throws IOException {
        Map<String, Path> files = new TreeMap<>();
        for (ZipEntry entry : Collections.list(zip.entries())) {
            if (entry.getName().startsWith(prefix) && !entry.isDirectory()) {
                Path file = Files.createTempDirectory(folder, "attachment").resolve("file");
                Files.copy(zip.getInputStream(entry), file);
                if (FileDigest.of(file).crc32() != entry.getCrc()) {
                    throw new ZipException(entry.getName() + " fails its CRC-32");
                }
                files.put(entry.getName().substring(prefix.length()), file);
            }
        }
        return files;
    }

    /** The stream closes with the zip. */
    private static InputStream open(ZipFile zip, String name) throws IOException {
        ZipEntry entry = zip.getEntry(name);
        if (entry == null) {
            throw new ZipException("it holds no " + name);
        }
        return zip.getInputStream(entry);
    }
}
