package io.fedfold.cli.cost;

import java.util.EnumMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An amount on each meter. */
public record Usage(Map<Meter, Double> amounts) {
    public static final Usage NONE = new Usage(Map.of());

    public double of(Meter meter) {
        return amounts.getOrDefault(meter, 0.0);
    }

    public Usage plus(Meter meter, double amount) {
        Map<Meter, Double> sum = new EnumMap<>(Meter.class);
        sum.putAll(amounts);
        sum.merge(meter, amount, Double::sum);
        return new Usage(sum);
    }

    public Usage plus(Usage other) {
        Usage sum = this;
        for (Meter meter : Meter.values()) {
            sum = sum.plus(meter, other.of(meter));
        }
        return sum;
    }

    public Usage times(double factor) {
        return new Usage(amounts.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, amount -> amount.getValue() * factor)));
    }

    public double dollars() {
        return Stream.of(Meter.values())
                .mapToDouble(meter -> of(meter) * meter.dollarsEach())
                .sum();
    }
}
