package io.fedfold.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fedfold.client.FedfoldException;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A whole HTTP reply. {@code route} says where it came from. */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
record Answer(String route, int status, byte[] body) {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Pattern S3_MESSAGE = Pattern.compile("<Message>([^<]{1,300})<");

    boolean isSuccess() {
        return status / 100 == 2;
    }

    String text() {
        return new String(body, UTF_8);
    }

    Optional<JsonNode> json() {
        try {
            return Optional.of(JSON.readTree(body)).filter(JsonNode::isObject);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    FedfoldException refusal() {
        Matcher fromS3 = S3_MESSAGE.matcher(text());
        String fallback = route + " answered " + status + (fromS3.find() ? ": " + fromS3.group(1) : "");
        return new FedfoldException(
                status,
                json().map(problem -> problem.path("detail").textValue()).orElse(fallback),
                null);
    }
}
