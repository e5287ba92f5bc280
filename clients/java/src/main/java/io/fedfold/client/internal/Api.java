package io.fedfold.client.internal;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fedfold.client.FedfoldException;
import io.fedfold.tensor.internal.FileDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import okhttp3.HttpUrl;
import okhttp3.MediaType;
import okhttp3.Request;
import okhttp3.RequestBody;
import org.jspecify.annotations.Nullable;

/** The JSON API of one deployment, under one key. */
public final class Api {
    private final Http http;
    private final String base;
    private final String key;

    public Api(Http http, String url, String key) {
        this.http = http;
        this.key = key.trim();

        if (!this.key.matches("[ -~]+")) {
            throw new IllegalArgumentException("the key must be printable ASCII");
        }
        base = requireUrl(url) + "/api/v1";
    }

    /** Returns the deployment's own URL, without the API's prefix. */
    public static String requireUrl(String url) {
        if (!url.trim().matches("(?i)https?://[\\w.\\[\\]:-]+(/[\\w./$~-]*)?")) {
            throw new IllegalArgumentException(
                    "the URL must look like https://host or http://host:port, not '" + url + "'");
        }
        return url.trim().replaceFirst("(/api/v1)?/*$", "");
    }

    public String url() {
        return requireUrl(base);
    }

    public Api withPatience(Duration patience) {
        return new Api(http.withPatience(patience), base, key);
    }

    public Api withKey(String other) {
        return new Api(http, base, other);
    }

    public Http http() {
        return http;
    }

    /** Escapes a name for use in a path or a query. */
    public static String segment(String name) {
        // An HTTP client would resolve these, escaped or not, and so call another route.
        if (name.matches("\\.\\.?")) {
            throw new IllegalArgumentException("'" + name + "' cannot be a name");
        }
        return requireNonNull(new HttpUrl.Builder()
                .scheme("http")
                .host("host")
                .addQueryParameter(name, null)
                .build()
                .encodedQuery());
    }

    public static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }

    public static ObjectNode file(FileDigest digest) {
        return object().put("size", digest.size()).put("crc32", digest.crc32());
    }

    public JsonNode get(String path) {
        return call("GET", path, null);
    }

    public JsonNode post(String path, JsonNode body) {
        return call("POST", path, body);
    }

    public JsonNode put(String path, JsonNode body) {
        return call("PUT", path, body);
    }

    public JsonNode patch(String path, JsonNode body) {
        return call("PATCH", path, body);
    }

    public JsonNode delete(String path) {
        return call("DELETE", path, null);
    }

    public List<JsonNode> list(String path, String field) {
        List<JsonNode> all = new ArrayList<>();
        items(path, field).forEach(all::add);
        return all;
    }

    /** Follows {@code next} to the end of a list, holding one page at a time. */
    public Iterable<JsonNode> items(String path, String field) {
        return () -> new Iterator<>() {
            private Iterator<JsonNode> page = Collections.emptyIterator();
            private @Nullable String next = "";

            @Override
            public boolean hasNext() {
                while (!page.hasNext() && next != null) {
                    JsonNode json = get(path + (path.contains("?") ? "&" : "?") + "limit=500&next=" + segment(next));
                    page = json.path(field).iterator();
                    next = json.path("next").textValue();
                }
                return page.hasNext();
            }

            @Override
            public JsonNode next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return page.next();
            }
        };
    }

    private JsonNode call(String method, String path, @Nullable JsonNode body) {
        Answer answer = http.send(new Request.Builder()
                .url(base + path)
                .method(
                        method,
                        body == null ? null : RequestBody.create(body.toString(), MediaType.get("application/json")))
                .header("Authorization", "Bearer " + key)
                .build());
        if (!answer.isSuccess()) {
            throw answer.refusal();
        }
        return answer.json()
                .orElseThrow(() -> new FedfoldException(
                        answer.status(), base + " did not answer with JSON; is it a fedfold deployment?", null));
    }
}
