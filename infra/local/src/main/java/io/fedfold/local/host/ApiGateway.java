package io.fedfold.local.host;

import com.amazonaws.services.lambda.runtime.events.APIGatewayV2HTTPEvent;
import com.amazonaws.services.lambda.runtime.events.APIGatewayV2HTTPResponse;
import io.fedfold.handlers.http.PathPattern;
import io.fedfold.handlers.http.Reply;
import java.io.IOException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.io.Content;
import org.jspecify.annotations.Nullable;

/** Turns an HTTP request into the event that API Gateway would send, under the same limits. */
record ApiGateway(Wiring wiring, Functions functions, Endpoint endpoint) {
    static final int MAX_HEADER_BYTES = 10_240;

    /** Lambda's limit, each way. */
    private static final int MAX_PAYLOAD_BYTES = 6 << 20;

    void serve(Exchange exchange) throws IOException {
        Optional<Wiring.HttpRoute> route = wiring.route(exchange.method(), exchange.rawPath());
        exchange.send(
                route.isPresent()
                        ? invoke(route.get(), exchange)
                        : Reply.problem(404, "there is no route " + exchange.rawPath() + "; the API is under /api/v1"));
    }

    private Reply invoke(Wiring.HttpRoute route, Exchange exchange) throws IOException {
        String body = Base64.getEncoder()
                .encodeToString(Content.Source.asInputStream(exchange.request()).readNBytes(MAX_PAYLOAD_BYTES));
        if (body.length() > MAX_PAYLOAD_BYTES) {
            return Reply.problem(
                    413,
                    "the request body is too large: it exceeds the payload limit of " + MAX_PAYLOAD_BYTES
                            + " bytes once encoded");
        }
        APIGatewayV2HTTPResponse response = functions.invoke(route.function(), event(route, exchange, body));
        if (response.getBody().length() > MAX_PAYLOAD_BYTES) {
            return Reply.problem(500, "the reply exceeds the payload limit of " + MAX_PAYLOAD_BYTES + " bytes");
        }
        return new Reply(
                response.getStatusCode(), response.getHeaders(), response.getBody(), response.getIsBase64Encoded());
    }

    private APIGatewayV2HTTPEvent event(Wiring.HttpRoute route, Exchange exchange, String base64Body) {
        Map<String, String> headers = new HashMap<>();
        for (HttpField header : exchange.request().getHeaders()) {
            headers.merge(header.getLowerCaseName(), header.getValue(), (first, second) -> first + "," + second);
        }
        endpoint.addOrigin(headers);
        String routeKey = route.method() + " " + route.path().text();
        APIGatewayV2HTTPEvent.RequestContext.Http http = APIGatewayV2HTTPEvent.RequestContext.Http.builder()
                .withMethod(exchange.method())
                .withPath(exchange.rawPath())
                .build();
        return APIGatewayV2HTTPEvent.builder()
                .withVersion("2.0")
                .withRouteKey(routeKey)
                .withRawPath(exchange.rawPath())
                .withRawQueryString(Objects.requireNonNullElse(exchange.rawQuery(), ""))
                .withQueryStringParameters(query(exchange.rawQuery()))
                .withPathParameters(route.path().match(exchange.rawPath()).orElseThrow())
                .withHeaders(headers)
                .withBody(base64Body)
                .withIsBase64Encoded(true)
                .withRequestContext(APIGatewayV2HTTPEvent.RequestContext.builder()
                        .withRouteKey(routeKey)
                        .withStage("$default")
                        .withHttp(http)
                        .build())
                .build();
    }

    private static Map<String, String> query(@Nullable String raw) {
        return Stream.ofNullable(raw)
                .flatMap(Pattern.compile("&")::splitAsStream)
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(
                        pair -> PathPattern.decode(pair[0]),
                        pair -> pair.length > 1 ? PathPattern.decode(pair[1]) : "",
                        (first, second) -> first + "," + second));
    }
}
