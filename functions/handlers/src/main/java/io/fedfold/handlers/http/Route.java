package io.fedfold.handlers.http;

import java.io.IOException;

/** A method and a path, and what answers them. */
public record Route(String method, RoutePath path, Action action) {
    @FunctionalInterface
    public interface Action {
        Reply answer(Request request) throws IOException;
    }

    /** Takes, for example, {@code "GET /jobs/{job}"}, under {@code /api/v1}. */
    public static Route of(String line, Action action) {
        int space = line.indexOf(' ');
        return new Route(line.substring(0, space), new PathPattern("/api/v1" + line.substring(space + 1)), action);
    }
}
