package io.fedfold.core.testing;

import io.fedfold.core.store.BlobStore;
import io.fedfold.core.store.MessageQueues;
import io.fedfold.core.store.RecordStore;
import io.fedfold.core.store.Stores;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.function.BiConsumer;

/** Stands between code and working stores, and hears of each call that would reach a service. */
public final class StoreCalls {
    private StoreCalls() {}

    /** The listener gets a name such as {@code RecordStore.put}, and the arguments, before the call. */
    public static Stores watched(Stores stores, BiConsumer<String, Object[]> listener) {
        return new Stores(
                watched(RecordStore.class, stores.records(), listener),
                watched(BlobStore.class, stores.blobs(), listener),
                watched(MessageQueues.class, stores.queues(), listener));
    }

    private static <T> T watched(Class<T> port, T store, BiConsumer<String, Object[]> listener) {
        return port.cast(Proxy.newProxyInstance(
                port.getClassLoader(), new Class<?>[] {port}, (proxy, method, arguments) -> {
                    if (method.isDefault()) {
                        return InvocationHandler.invokeDefault(proxy, method, arguments);
                    }
                    if (!method.getName().startsWith("sign")) {
                        listener.accept(port.getSimpleName() + "." + method.getName(), arguments);
                    }
                    try {
                        return method.invoke(store, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}
