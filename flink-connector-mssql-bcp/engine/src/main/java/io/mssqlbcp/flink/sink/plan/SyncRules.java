package io.mssqlbcp.flink.sink.plan;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.MssqlSyncOptions;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.WrittenName;
import io.mssqlbcp.flink.staging.StagingSchema;
import io.mssqlbcp.flink.types.JsonObject;
import io.mssqlbcp.flink.types.JsonText;
import java.io.Serializable;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;

/** The {@code sync.*} options: which source tables are loaded, and into what. */
public record SyncRules(
        List<NamePattern> included, List<NamePattern> excluded, TableName pattern, long bufferBytes)
        implements Serializable {
    /** A name's last parts, counted from its end. */
    private static final List<String> PLACES = List.of("{table}", "{schema}", "{database}");

    private static final Pattern PLACE = Pattern.compile("\\{[^{}]*}");
    private static final Pattern ACCENTS = Pattern.compile("\\p{M}+");

    /** The end of a source table's name, with a star for any text within a part. */
    public record NamePattern(List<String> parts) implements Serializable {
        boolean matches(List<String> name) {
            int skipped = name.size() - parts.size();
            return skipped >= 0
                    && IntStream.range(0, parts.size())
                            .allMatch(i -> matches(parts.get(i), name.get(skipped + i)));
        }

        /** Each piece between stars is taken where it first fits, so no search goes back. */
        private static boolean matches(String part, String text) {
            return text.matches(
                    Stream.of(part.split("\\*", -1))
                            .map(Pattern::quote)
                            .collect(joining(")(?>.*?", "(?s)(?>", "\\z)")));
        }
    }

    /** Refuses options that are malformed. */
    static SyncRules of(Options options) {
        options.require(
                MssqlSyncOptions.BUFFER_MAX_SIZE, size -> size.getKibiBytes() > 0, "1 KiB or more");
        options.require(
                MssqlSyncOptions.TARGET,
                SyncRules::isPattern,
                "schema.table with {table} in the table's name, and no other braces than {schema}"
                        + " and {database}");
        return new SyncRules(
                patterns(options, MssqlSyncOptions.TABLES),
                options.has(MssqlSyncOptions.EXCLUDE_TABLES)
                        ? patterns(options, MssqlSyncOptions.EXCLUDE_TABLES)
                        : List.of(),
                WrittenName.parse(options.get(MssqlSyncOptions.TARGET)).table(),
                options.get(MssqlSyncOptions.BUFFER_MAX_SIZE).getBytes());
    }

    /** The options that say which tables are loaded, as a JSON object. */
    public static String selection(Options options) {
        Map<String, String> selection = new TreeMap<>(options.toMap());
        selection
                .keySet()
                .retainAll(
                        List.of(
                                MssqlSyncOptions.TABLES.key(),
                                MssqlSyncOptions.EXCLUDE_TABLES.key()));
        return JsonText.object(selection);
    }

    /** The rules of a {@link #selection}. */
    public static SyncRules selecting(String selection) {
        return of(new Options(JsonObject.parse(selection).texts()));
    }

    private static boolean isPattern(String text) {
        WrittenName name = WrittenName.parse(text);
        return name.catalog().isEmpty()
                && !name.table().isTemp()
                && name.table().table().contains(PLACES.get(0))
                && PLACE.matcher(text).results().allMatch(place -> PLACES.contains(place.group()));
    }

    private static List<NamePattern> patterns(Options options, ConfigOption<String> option) {
        List<NamePattern> patterns =
                Stream.of(options.get(option).split(",", -1))
                        .map(name -> new NamePattern(List.of(name.strip().split("\\.", -1))))
                        .toList();
        // A regular expression would match nothing, without a word.
        options.require(
                option,
                text ->
                        !text.contains("\\")
                                && patterns.stream().noneMatch(name -> name.parts().contains("")),
                "names such as orders or sales.*, separated by commas");
        return patterns;
    }

    public boolean selects(List<String> source) {
        return included.stream().anyMatch(name -> name.matches(source))
                && excluded.stream().noneMatch(name -> name.matches(source));
    }

    /**
     * The pattern was split before it is filled in, so no name can add a part. It may be no valid
     * name.
     */
    public TableName target(List<String> source) {
        return new TableName(filled(pattern.schema(), source), filled(pattern.table(), source));
    }

    private static String filled(String part, List<String> source) {
        return PLACE.matcher(part)
                .replaceAll(
                        place -> {
                            int index = source.size() - 1 - PLACES.indexOf(place.group());
                            return index < 0 ? "" : Matcher.quoteReplacement(source.get(index));
                        });
    }

    /** The target, or a refusal if that is no table that a stream may name. */
    public TableName checkedTarget(List<String> source, StagingSchema staging) {
        for (String place : PLACES.subList(Math.min(source.size(), PLACES.size()), PLACES.size())) {
            if (pattern.schema().contains(place) || pattern.table().contains(place)) {
                throw new ValidationException(
                        "its name has no part for the %s in 'sync.target'.".formatted(place));
            }
        }
        return checked(target(source), staging);
    }

    /** Also for the name that the server gives, which for a synonym is another. */
    public static TableName checked(TableName target, StagingSchema staging) {
        String name = Sql.quote(target.schema()) + "." + Sql.quote(target.table());
        if (folded(target.table()).startsWith("#")
                || folded(target.schema()).equals(folded(staging.name()))
                || staging.owns(target)) {
            throw new ValidationException(
                    "its target %s would be a temp table, in the staging schema, or named as the connector's own are. Change 'sync.target'."
                            .formatted(name));
        }
        return target;
    }

    /** Whether some source table could have this target. */
    public boolean mayLoad(TableName table) {
        return new NamePattern(
                        Stream.of(pattern.schema(), pattern.table())
                                .map(part -> folded(PLACE.matcher(part).replaceAll("*")))
                                .toList())
                .matches(List.of(folded(table.schema()), folded(table.table())));
    }

    /** What chooses a target's writer. Names that could be one table's have the same. */
    public static int route(TableName target) {
        return (folded(target.schema()) + folded(target.table())).hashCode() & Integer.MAX_VALUE;
    }

    /** The same for names that differ only in case, accents, width or trailing spaces. */
    public static TableName folded(TableName table) {
        return new TableName(folded(table.schema()), folded(table.table()));
    }

    private static String folded(String name) {
        return ACCENTS.matcher(Normalizer.normalize(name, Normalizer.Form.NFKD))
                .replaceAll("")
                .toUpperCase(Locale.ROOT)
                .stripTrailing();
    }
}
