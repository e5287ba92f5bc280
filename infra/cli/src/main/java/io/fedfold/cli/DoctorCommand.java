package io.fedfold.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fedfold.client.internal.Api;
import io.fedfold.client.internal.Doctor;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
        name = "doctor",
        description =
                "Try a real upload and download from here, and name the host that is blocked. Takes FEDFOLD_CLIENT_KEY or an admin's key.")
final class DoctorCommand implements Callable<Integer> {
    private final Remote remote;

    DoctorCommand(Remote remote) {
        this.remote = remote;
    }

    @Override
    public Integer call() throws IOException {
        ObjectNode result = Api.object();
        ArrayNode passed = result.putArray("passed");
        new Doctor(remote.siteApi(), step -> {
                    passed.add(step);
                    remote.progress("ok: " + step);
                })
                .run();
        remote.print(result, "this machine can train");
        return 0;
    }
}
