package io.mssqlbcp.flink.common;

import java.util.AbstractList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Operations on lists that keep their order. */
public final class Lists {
    private Lists() {}

    /**
     * Views of the list, each with at most this many elements, for work that is too much for one
     * request.
     */
    public static <T> List<List<T>> chunks(List<T> all, int most) {
        return IntStream.iterate(0, first -> first < all.size(), first -> first + most)
                .mapToObj(first -> all.subList(first, Math.min(all.size(), first + most)))
                .toList();
    }

    /** The groups are in the order of their first elements. */
    public static <K, T> Map<K, List<T>> groupBy(List<T> all, Function<T, K> key) {
        return all.stream()
                .collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }

    public static <T> List<T> concat(
            Collection<? extends T> first, Collection<? extends T> second) {
        return Stream.<T>concat(first.stream(), second.stream()).toList();
    }

    /** The numbers from 0 to below {@code size}. */
    public static List<Integer> indexes(int size) {
        return IntStream.range(0, size).boxed().toList();
    }

    /** A list that holds no elements, and makes each when it is asked for. */
    public static <T> List<T> computed(int size, IntFunction<T> element) {
        return new AbstractList<>() {
            @Override
            public int size() {
                return size;
            }

            @Override
            public T get(int index) {
                return element.apply(index);
            }
        };
    }
}
