package io.fedfold.system.aws;

import io.fedfold.core.testing.Prerequisites;
import io.fedfold.system.support.Child;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The jar that is deployed, under the client that Lambda runs it with. */
record LambdaRuntime(Path taskRoot) {
    static final String JAR = "functions/handlers/target/fedfold-functions.jar";

    static LambdaRuntime in(Path taskRoot) throws IOException {
        Files.copy(
                Prerequisites.built(JAR),
                Files.createDirectory(taskRoot.resolve("lib")).resolve("functions.jar"));
        return new LambdaRuntime(taskRoot);
    }

    /** Only the runtime is on the class path, so a class that the jar lacks is missed here as it would be on Lambda. */
    Child start(String handler, Stack stack, RuntimeApi api, Map<String, String> ownVariables) throws IOException {
        Map<String, String> variables = new HashMap<>(stack.settings().variables());
        variables.putAll(ownVariables);
        variables.put("AWS_LAMBDA_RUNTIME_API", api.address());
        String runtime = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(jar ->
                        jar.matches(".*(aws-lambda-java-(runtime-interface-client|core|serialization)|utils-lite)-.*"))
                .collect(Collectors.joining(File.pathSeparator));
        return new Child(
                variables,
                List.of(
                        Child.JAVA,
                        "-Xmx256m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-Djava.io.tmpdir=" + taskRoot,
                        "-Duser.dir=" + taskRoot,
                        "-cp",
                        runtime,
                        "com.amazonaws.services.lambda.runtime.api.client.AWSLambda",
                        handler));
    }
}
