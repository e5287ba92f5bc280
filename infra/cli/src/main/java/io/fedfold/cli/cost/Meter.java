package io.fedfold.cli.cost;

/** What AWS bills, at its on-demand prices. Free allowances are ignored. */
public enum Meter {
    API_REQUESTS("API Gateway requests", 1.00 / 1e6),
    INVOCATIONS("Lambda invocations", 0.20 / 1e6),
    GB_SECONDS("Lambda GB-seconds", 0.0000133334),
    RECORD_READS("DynamoDB reads", 0.125 / 1e6),
    RECORD_WRITES("DynamoDB writes", 0.625 / 1e6),
    OBJECT_READS("S3 GET and HEAD requests", 0.0004 / 1e3),
    OBJECT_WRITES("S3 PUT, COPY and LIST requests", 0.005 / 1e3),
    QUEUE_REQUESTS("SQS requests", 0.40 / 1e6),
    LOG_GB("Logs, GB", 0.50),
    STORAGE_GB_MONTHS("Storage, GB-months", 0.023),
    EGRESS_GB("Egress, GB", 0.09);

    public static final String PRICES = "us-east-1, arm64, December 2026";

    private final String label;
    private final double dollarsEach;

    Meter(String label, double dollarsEach) {
        this.label = label;
        this.dollarsEach = dollarsEach;
    }

    public String label() {
        return label;
    }

    public double dollarsEach() {
        return dollarsEach;
    }
}
