package io.fedfold.aws;

import io.fedfold.core.store.MessageQueues;
import io.fedfold.core.store.MessageSource;
import io.fedfold.core.store.QueueName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeName;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchRequestEntry;

/** Standard SQS queues. */
public final class SqsQueues implements MessageQueues, MessageSource {
    private static final String SERVICE = "SQS";
    private static final int MAX_BATCH = 10;
    private static final int LONGEST_POLL_SECONDS = 20;

    private final Supplier<SqsClient> sqs;
    private final Map<QueueName, String> urls;

    SqsQueues(Supplier<SqsClient> sqs, Map<QueueName, String> urls) {
        this.sqs = sqs;
        this.urls = urls;
    }

    @Override
    public void send(QueueName queue, List<String> bodies, Duration delay) {
        AwsCalls.inBatches(SERVICE, bodies, MAX_BATCH, batch -> {
            List<SendMessageBatchRequestEntry> entries = IntStream.range(0, batch.size())
                    .mapToObj(i -> SendMessageBatchRequestEntry.builder()
                            .id(String.valueOf(i))
                            .messageBody(batch.get(i))
                            .delaySeconds(MessageQueues.delaySeconds(delay))
                            .build())
                    .toList();
            return sqs
                    .get()
                    .sendMessageBatch(
                            request -> request.queueUrl(urls.get(queue)).entries(entries))
                    .failed()
                    .stream()
                    .map(failed -> batch.get(Integer.parseInt(failed.id())))
                    .toList();
        });
    }

    @Override
    public List<Delivery> receive(QueueName queue, int max, Duration wait) {
        MessageSystemAttributeName count = MessageSystemAttributeName.APPROXIMATE_RECEIVE_COUNT;
        return AwsCalls.call(
                        SERVICE,
                        () -> sqs.get()
                                .receiveMessage(request -> request.queueUrl(urls.get(queue))
                                        .maxNumberOfMessages(Math.min(max, MAX_BATCH))
                                        .waitTimeSeconds((int) Math.min(wait.toSeconds(), LONGEST_POLL_SECONDS))
                                        .messageSystemAttributeNames(count)
                                        .overrideConfiguration(
                                                overrides -> overrides.apiCallAttemptTimeout(wait.plusSeconds(5)))))
                .messages()
                .stream()
                .map(message -> new Delivery(
                        message.messageId(),
                        message.receiptHandle(),
                        message.body(),
                        Integer.parseInt(message.attributes().getOrDefault(count, "1"))))
                .toList();
    }

    @Override
    public void acknowledge(QueueName queue, Delivery delivery) {
        AwsCalls.call(
                SERVICE,
                () -> sqs.get()
                        .deleteMessage(
                                request -> request.queueUrl(urls.get(queue)).receiptHandle(delivery.receipt())));
    }

    @Override
    public void release(QueueName queue, Delivery delivery, Duration delay) {
        AwsCalls.call(
                SERVICE,
                () -> sqs.get()
                        .changeMessageVisibility(request -> request.queueUrl(urls.get(queue))
                                .receiptHandle(delivery.receipt())
                                .visibilityTimeout(MessageQueues.delaySeconds(delay))));
    }
}
