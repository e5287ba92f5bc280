package io.fedfold.handlers.fcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fedfold.core.store.RecordKey;
import io.fedfold.core.testing.Models;
import io.fedfold.fcp.testing.Phone;
import io.fedfold.fcp.wire.TaskAssignment;
import io.fedfold.handlers.testing.Answer;
import io.fedfold.handlers.testing.Federation;
import io.fedfold.tensor.DType;
import io.fedfold.tensor.Tensor;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an operator sets up for devices. */
class DeviceJobTest {
    private static final String JOB = "'population':'p','rounds':1,'cohort':{'goal':1}";

    private final Federation federation = new Federation();
    private final Phone phone = federation.phone();

    private void draft(String name) {
        federation
                .admin("POST /jobs", "{'name':'" + name + "','protocols':'FCP'," + JOB + "}")
                .ok();
    }

    private Answer attach(String job, String name, String content) {
        String path = "POST /jobs/" + job + "/attachments/" + name;
        byte[] bytes = content.getBytes(UTF_8);
        federation.put(
                federation.admin(path + "/upload", Federation.file(bytes)).ok(), bytes);
        return federation.admin(path, Federation.file(bytes));
    }

    @Test
    void eachTaskServesItsOwnPlanCheckpointAndSlices() {
        for (String job : List.of("j", "k")) {
            draft(job);
            attach(job, "plan", "a draft's first try").ok();
            Stream.of("plan", "checkpoint", "select.table.0", "select.table.12")
                    .forEach(name -> attach(job, name, job + " " + name).ok());
            federation.uploadAndStart(job, Models.vector(0)).ok();
        }
        List<Phone.Task> tasks = Stream.generate(phone::take).limit(4).toList();

        assertThat(tasks)
                .map(task -> task.assignment().getPlan().getClientCacheId())
                .doesNotContain("")
                .filteredOn(tasks.get(0).assignment().getPlan().getClientCacheId()::equals)
                .hasSize(2);
        assertThat(tasks).allSatisfy(task -> {
            assertThat(task.download(task.assignment().getPlan()))
                    .asString(UTF_8)
                    .isEqualTo(task.name() + " plan");
            assertThat(task.download(task.assignment().getInitCheckpoint()))
                    .asString(UTF_8)
                    .isEqualTo(task.name() + " checkpoint");
            assertThat(task.select("table", 12).ok().toStringUtf8()).isEqualTo(task.name() + " select.table.12");
            task.select("table", 1).isRefused(404, "select.table.1");
        });
        TaskAssignment first = tasks.get(0).assignment();
        phone.get(first.getFederatedSelectUriInfo()
                        .getUriTemplate()
                        .replace(first.getAuthorizationToken(), "forged")
                        .replaceFirst("\\{.*", "table/0"))
                .isRefused(401, "token");
    }

    @Test
    void attachmentsAreFixedAtTheStartAndGoWithTheJob() {
        draft("j");
        attach("j", "plan", "first").ok();
        attach("j", "select.a.0", "slice").ok();
        federation.uploadAndStart("j", Models.vector(0)).ok();
        Phone.Task task = phone.take();

        attach("j", "plan", "first").ok();
        attach("j", "plan", "second").isRefused(409, "only a draft");
        assertThat(federation.download(
                        federation.admin("GET /jobs/j/attachments/plan").ok()))
                .asString(UTF_8)
                .isEqualTo("first");
        federation.admin("DELETE /jobs/j").ok();
        federation.pass(Duration.ofHours(2));

        task.select("a", 0).isRefused(404, "aggregation");
        assertThat(federation.blobs.keys("")).isEmpty();
        assertThat(federation.workingKeys()).extracting(RecordKey::partition).containsExactly("device-keys");
    }

    @Test
    void aDamagedAttachmentIsRefusedAndCanBeSentAgain() {
        draft("j");
        JsonNode file = Federation.file("plan".getBytes(UTF_8));

        federation.admin("POST /jobs/j/attachments/plan", file).isRefused(400, "PUT it first");
        federation.admin("POST /jobs/j/attachments/..%2Fx/upload", file).isRefused(400, "must be");
        federation.put(
                federation.admin("POST /jobs/j/attachments/plan/upload", file).ok(), "plam".getBytes(UTF_8));
        federation.admin("POST /jobs/j/attachments/plan", file).isRefused(400, "CRC-32");

        attach("j", "plan", "plan").ok();
    }

    @Test
    void aModelThatDevicesCouldNotSendIsRefusedAtTheStart() {
        draft("j");

        federation
                .uploadAndStart("j", Models.vector(new float[1_125_000]))
                .isRefused(413, "4500000", "/api/v1/assignments/{id}/upload");
        federation
                .uploadAndStart("j", Models.of("w", Tensor.of(DType.BF16, new double[] {1})))
                .isRefused(400, "tensor 'w' is BF16", "fcv1");
        federation
                .uploadAndStart("j", Models.of("n", Tensor.of(DType.I32, new long[450_000], 450_000)))
                .isRefused(413, "4500000");
        assertThat(federation.state()).isEqualTo("draft");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "'fcp':{}|without protocols: [fcp]",
                "'protocols':['fpc']|did you mean 'fcp'",
                "'protocols':['fcp'],'fcp':{'checkpoint':'tensorflw'}|did you mean 'tensorflow'",
                "'protocols':['fcp'],'min_client_version':1.10|in quotes",
                "'protocols':['fcp'],'fcp':{'weight':'n'}|weight_tensor"
            })
    void aMistakenSettingIsNamed(String fields, String cause) {
        federation
                .admin("POST /jobs", "{'name':'j'," + JOB + "," + fields + "}")
                .isRefused(400, cause);
    }
}
