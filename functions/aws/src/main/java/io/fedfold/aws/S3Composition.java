package io.fedfold.aws;

import io.fedfold.core.store.BlobStore;
import io.fedfold.core.store.StoreException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Joins objects with a multipart upload whose parts S3 copies itself, so no byte passes through the function. */
record S3Composition(S3Client s3, String bucket, String key) {

    void run(List<String> segments) {
        String upload = AwsCalls.call(
                        S3Blobs.SERVICE,
                        () -> s3.createMultipartUpload(
                                request -> request.bucket(bucket).key(key)))
                .uploadId();
        try {
            List<CompletedPart> parts = copyAll(upload, segments);
            AwsCalls.call(
                    S3Blobs.SERVICE,
                    () -> s3.completeMultipartUpload(request -> request.bucket(bucket)
                            .key(key)
                            .uploadId(upload)
                            .ifNoneMatch("*")
                            .multipartUpload(whole -> whole.parts(parts))));
        } catch (StoreException e) {
            // Harmless if the completion did land: the upload is then gone, and the object stays.
            abort(upload);
            throw e;
        }
    }

    private List<CompletedPart> copyAll(String upload, List<String> segments) {
        ExecutorService threads = Executors.newFixedThreadPool(Math.min(segments.size(), BlobStore.PARALLEL_COPIES));
        try {
            List<CompletableFuture<CompletedPart>> copies = IntStream.range(0, segments.size())
                    .mapToObj(i -> CompletableFuture.supplyAsync(() -> copy(upload, i + 1, segments.get(i)), threads))
                    .toList();
            return copies.stream().map(CompletableFuture::join).toList();
        } catch (CompletionException e) {
            throw new StoreException("S3 could not copy a segment", e);
        } finally {
            threads.shutdownNow();
        }
    }

    private CompletedPart copy(String upload, int number, String segment) {
        String tag = s3.uploadPartCopy(request -> request.sourceBucket(bucket)
                        .sourceKey(segment)
                        .destinationBucket(bucket)
                        .destinationKey(key)
                        .uploadId(upload)
                        .partNumber(number))
                .copyPartResult()
                .eTag();
        return CompletedPart.builder().partNumber(number).eTag(tag).build();
    }

    void abort(String upload) {
        AwsCalls.call(S3Blobs.SERVICE, () -> {
            try {
                s3.abortMultipartUpload(
                        request -> request.bucket(bucket).key(key).uploadId(upload));
                return true;
            } catch (S3Exception e) {
                if (e.statusCode() == 404) {
                    return false;
                }
                throw e;
            }
        });
    }
}
