package io.fedfold.fcp;

import io.fedfold.core.input.RefusedException;
import io.fedfold.tensor.internal.Sha256;
import java.util.EnumSet;

/**
 * What a device shows to prove its place in a round. Each kind is the hash of the kind before, beginning with the
 * random session id, and the device's name is the hash of the last. So every token leads to the device's record, none
 * is stored, a repeated call gives the same ones, and the name, which logs show, leads back to none.
 */
public record Token(AggregationId aggregation, Kind kind, String secret) {
    /** In the order in which a device is given them. */
    public enum Kind {
        SESSION,
        AUTHORIZATION,
        CLIENT,
        UPLOAD
    }

    private static final int LENGTH = 32;

    /** An upload's URL has no place for the aggregation, so its name holds both. */
    public static Token ofUploadName(String name) {
        int dot = name.indexOf('.');
        AggregationId aggregation =
                AggregationId.parse(name.substring(0, Math.max(dot, 0))).orElseThrow(Token::unknown);
        return new Token(aggregation, Kind.UPLOAD, name.substring(dot + 1));
    }

    static RefusedException unknown() {
        return RefusedException.unauthenticated("the token is unknown, or its assignment was given up");
    }

    /** Takes this kind or a later one. */
    public Token as(Kind wanted) {
        Token token = this;
        for (Kind next : EnumSet.range(kind, wanted)) {
            token = next == kind ? token : new Token(aggregation, next, token.hash());
        }
        return token;
    }

    public String uploadName() {
        return aggregation.encode() + "." + as(Kind.UPLOAD).secret;
    }

    /** No enrolled client's name has a tilde. */
    String device() {
        return "device~" + as(Kind.UPLOAD).hash();
    }

    private String hash() {
        return Sha256.hex(kind + "/" + aggregation.encode() + "/" + secret).substring(0, LENGTH);
    }
}
