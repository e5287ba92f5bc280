package io.fedfold.core.audit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

/** What someone is doing. {@code job} is null where it is about no job. Details never hold a key. */
public record Action(String actor, String name, @Nullable String job, ObjectNode details) {
    /** The actor of what no operator did. */
    public static final String SERVICE = "fedfold";

    public static Action of(String actor, String name) {
        return new Action(actor, name, null, JsonNodeFactory.instance.objectNode());
    }

    public Action about(String jobName, String run) {
        return new Action(actor, name, jobName, details).with("run", run);
    }

    public Action with(String key, @Nullable String value) {
        return with(key, JsonNodeFactory.instance.textNode(value));
    }

    public Action with(String key, long value) {
        return with(key, JsonNodeFactory.instance.numberNode(value));
    }

    public Action with(String key, @Nullable JsonNode value) {
        return new Action(actor, name, job, details.deepCopy().set(key, value));
    }
}
